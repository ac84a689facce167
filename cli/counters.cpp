#include "commands/profiling/counters.hpp"

#include <algorithm>

#include "cli/commands.hpp"
#include "views/profiling/counters_report.hpp"

namespace sassscope::cli {

int counters_command(Invocation& cli) {
  CountersOptions options;
  std::string decimal = "auto";
  std::string launch = "command-buffer";
  cli.positional("RECORDING", options.paths,
                 "A recording from SASSScope, Nsight, PyTorch, rocprof or Instruments, a CSV file, a folder, or - for "
                 "standard input");
  cli.option("-k,--kernel", "PATTERN", options.kernels,
             "Select workloads whose name contains this text or matches this glob");
  cli.option("--base", "PATTERN", options.choice.base,
             "The workload or recording that ratios are relative to (default: the first)");
  cli.option("-m,--metric", "PATTERN", options.choice.metrics, "Also show the tool's own metrics that match");
  cli.flag("--all-metrics", options.choice.all_metrics, "Show every metric. JSON and CSV always do.");
  cli.flag("--all", options.choice.whole, "Print the full report of a long recording instead of its summary");
  cli.option("--top", "N", options.choice.top, "Show the N workloads that took the most time; 0 shows all");
  cli.option("--flops", "N", options.flops, "The FLOPs of one launch, used to compute TFLOP/s");
  cli.option("--gemm", "M,N,K", options.gemm, "The same as --flops of 2*M*N*K");
  cli.option("--bytes", "N", options.bytes, "The bytes that one launch moves, used to compute GB/s");
  cli.choice("--decimal", {"auto", "point", "comma"}, decimal, "The decimal separator, if a CSV file is ambiguous");
  cli.option("--process", "NAME|PID", options.reading.process, "The process to show from an Instruments trace");
  cli.choice("--by", {"command-buffer", "encoder"}, launch, "What counts as one launch in an Instruments trace");
  cli.formats_without_source_text();
  cli.examples({"counters before.ncu-rep after.ncu-rep", "counters h100.csv mi300_counter_collection.csv -k gemm",
                "counters gemm.trace published.csv --gemm 4096,4096,4096 --base mps",
                "counters report.ncu-rep -m bank_conflicts --format markdown"});
  cli.parse();
  const bool csv = cli.format_name() == "csv";
  cli.refuse_unless(!csv && cli.format_name() != "json", {"--top"},
                    "has no effect on JSON or CSV, which hold every workload: select with -k");
  cli.refuse_unless(!csv, {"--base"}, "has no effect on CSV, which holds no ratios");
  cli.refuse_unless(cli.format_name() == "text", {"--all"}, "applies only to text: the other formats have no summary");
  for (const std::string& path : options.paths) cli.protect(path);
  if (decimal == "point") options.reading.decimal = recording::DecimalMark::Point;
  if (decimal == "comma") options.reading.decimal = recording::DecimalMark::Comma;
  options.choice.findings = !csv && cli.format_name() != "json";
  options.reading.by_encoder = launch == "encoder";

  const CountersResult result = read_counters(options, cli.diagnostics());
  if (csv || cli.format_name() == "json") show_recording_warnings(result, cli.diagnostics());
  write_counters(result, cli.presentation(), cli.output());
  return 0;
}

}  // namespace sassscope::cli
