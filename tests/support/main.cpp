// Runs the doctest suites. If nothing that was asked for could run here, the status is 77, which means "skipped".
#define DOCTEST_CONFIG_IMPLEMENT
#include <doctest/doctest.h>

namespace {

bool nothing_ran = false;

struct Reporter : doctest::ConsoleReporter {
  using ConsoleReporter::ConsoleReporter;
  void test_run_end(const doctest::TestRunStats &stats) override {
    nothing_ran = stats.numTestCasesPassingFilters == 0;
    ConsoleReporter::test_run_end(stats);
  }
};

} // namespace

DOCTEST_REGISTER_REPORTER("berth", 1, Reporter);

int main(int argc, char **argv) {
  doctest::Context context(argc, argv);
  context.addFilter("reporters", "berth");
  const int status = context.run();
  return nothing_ran ? 77 : status;
}
