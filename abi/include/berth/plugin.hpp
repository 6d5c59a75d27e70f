// Optional, header-only C++23 help for writing a backend on top of <berth/plugin.h>.
#pragma once

#include <berth/plugin.h>
#include <berth/sdk/backend.hpp>
#include <berth/sdk/device.hpp>
#include <berth/sdk/error.hpp>
#include <berth/sdk/owner.hpp>
#include <berth/sdk/wait.hpp>
