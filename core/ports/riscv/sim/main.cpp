// Clocks one Verilated system until its firmware stops: hbs_sim DESIGN +firmware=FILE.
#include <verilated.h>

#include <cstdio>
#include <string_view>

#include "Vchain.h"
#include "Vleaf.h"
#include "Vsha256.h"
#include "Vsha256xmss.h"
#include "Vsoftware.h"

namespace {

template <typename Testbench>
int simulate(VerilatedContext& context) {
  Testbench testbench{&context};
  do {
    testbench.clk = 0;
    testbench.eval();
    testbench.clk = 1;
    testbench.eval();
  } while (!testbench.stopped);
  testbench.final();
  return testbench.status;
}

}  // namespace

int main(int argc, char** argv) {
  VerilatedContext context;
  context.commandArgs(argc, argv);
  context.threads(1);
  const std::string_view design = argc > 1 ? argv[1] : "";
  if (design == "software") return simulate<Vsoftware>(context);
  if (design == "sha256") return simulate<Vsha256>(context);
  if (design == "sha256xmss") return simulate<Vsha256xmss>(context);
  if (design == "chain") return simulate<Vchain>(context);
  if (design == "leaf") return simulate<Vleaf>(context);
  std::fputs("usage: hbs_sim software|sha256|sha256xmss|chain|leaf +firmware=FILE\n", stderr);
  return 2;
}
