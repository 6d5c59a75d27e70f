#include <berth/api/check.h>
