// Runs the doctest suites. If nothing that was asked for could run here, the status is 77, which means "skipped".
#define DOCTEST_CONFIG_IMPLEMENT
#include <doctest/doctest.h>

int main(int argc, char **argv) {
  const int status = doctest::Context(argc, argv).run();
  return status == 0 && doctest::detail::g_cs->numTestCasesPassingFilters == 0 ? 77 : status;
}
