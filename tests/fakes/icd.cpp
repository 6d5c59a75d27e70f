// A driver (ICD) for either loader that does nothing but what FAKE_ICD tells it to as it loads.
#include "script.h"

[[gnu::constructor]] static void on_load() { const Script script("FAKE_ICD"); }
