#include "commands/kernels/compare.hpp"

#include "cli/commands.hpp"
#include "cli/watch.hpp"
#include "views/compare_report.hpp"
#include "views/page/explorer.hpp"

namespace sassscope::cli {

int compare_command(Invocation& cli) {
  CompareOptions options;
  bool watch = false;
  cli.inputs(options.input);
  cli.option("--against", "REVISION", options.against,
             "Also compile each source and its headers as they were in this Git revision");
  cli.scripts();
  cli.flag("--watch", watch, "Run again whenever a source is saved, and report what changed");
  cli.option("--base", "COLUMN", options.base,
             "Compare against this column (its number or a part of its name), or `previous`");
  cli.flag("--all", options.all, "Also show a row for each figure that does not differ");
  cli.flag("--all-opcodes", options.all_opcodes, "Also show the opcodes that do not differ");
  cli.flag("--functions", options.input.functions, "Include device functions");
  cli.whole_launch(options.metrics.launch);
  cli.option("--sweep", "NAME=V,V", options.sweeps,
             "Compile with each value of a macro, which the launch options can also use");
  cli.level(options.metrics.ptx);
  cli.formats();
  cli.examples({"compare kernels.cu --arch sm_86", "compare build/app -k naive -k tiled --format markdown",
                "compare kernels.cu -k softmax --arch sm_80,sm_90",
                "compare kernels.cu -k softmax --flags= --flags=--use_fast_math", "compare old/app new/app -k gemm",
                "compare src/gemm.cu --against HEAD --watch", "compare softmax.py --against HEAD --run python",
                "compare kernels.cu -k tiled --gpu H100 --sweep TILE=16,32 --grid-size 65536/TILE --block-size TILE"});
  cli.parse();
  cli.refuse_unless(!options.against.empty(), {"--against"}, "needs a revision, such as HEAD");
  cli.refuse_unless(cli.format_name() != "csv", {"--base"}, "has no effect on CSV, which holds plain numbers");
  cli.refuse_unless(options.sweeps.empty(), {"--against", "--watch", "--run"}, "cannot be combined with --sweep");
  options.written_launch = cli.written_launch();
  options.page = page_options(cli.presentation());
  const auto run = [&] {
    write_comparison(compare_kernels(options, cli.diagnostics()), cli.presentation(), cli.output());
  };
  // The working tree's side must be compiled as the comparison does, or it would be compiled twice.
  options.input = compared_input(options, options.metrics.launch);
  options.input.full_paths = !options.against.empty();
  if (watch) run_on_each_save(cli, options.input, options.metrics, run);
  run();
  return 0;
}

}  // namespace sassscope::cli
