#include "cli/invocation.hpp"

#include <algorithm>

#include "base/files.hpp"
#include "base/system.hpp"
#include "base/text.hpp"

namespace sassscope::cli {

void Invocation::inputs(InputOptions& options) {
  positional("INPUT", options.paths, "A binary, archive, wheel, folder, source file or experiment");
  selection(options);
}

void Invocation::selection(InputOptions& options) {
  option("-k,--kernel", "PATTERN", options.kernels, "Only kernels whose name has this part, or matches this glob");
  compilation(options);
}

void Invocation::compilation(InputOptions& options) {
  selection_ = &options;
  option("--arch", "LIST", options.archs, "Targets to select or to compile for: sm_80,sm_90a,gfx942");
  option("--flags", "FLAGS", options.flags, "Compiler flags for sources: --flags=\"-O3 -DN=4\"");
  option("-j,--jobs", "N", jobs_, "Threads to use (default: one per processor)");
}

void Invocation::launch(Launch& launch) {
  option("--block-size", "N", launch.block_size, "Threads in a block, for occupancy");
  option("--dynamic-shared", "BYTES", launch.dynamic_shared_bytes, "A block's dynamic shared memory, for occupancy");
}

void Invocation::level(bool& ptx) {
  ptx_ = &ptx;
  choice("--level", {"sass", "ptx"}, level_, "Look at the machine code, or at the PTX");
}

void Invocation::formats(std::vector<std::string> names) {
  option("-o,--output", "FILE", output_path_, "Write to this file");
  const bool html = std::ranges::count(names, "html") != 0;
  formats_on_stdout(std::move(names));
  if (html) flag("--no-source", no_source_, "Leave source text and absolute paths out of the HTML");
}

void Invocation::formats_on_stdout(std::vector<std::string> names) {
  format_ = names.at(0);
  choice("--format", std::move(names), format_, "The output's format");
  choice("--color", {"auto", "always", "never"}, color_, "When to use colour");
}

void Invocation::parse() {
  constexpr unsigned kMostJobs = 1024;
  parse_words();
  if (no_source_ && format_ != "html") throw Error("--no-source needs --format html");
  if (format_ == "html" && to_terminal()) throw Error("HTML is for a browser: write it to a file with -o");
  if (ptx_ != nullptr) *ptx_ = level_ == "ptx";
  if (selection_ == nullptr) return;
  selection_->jobs = std::min(jobs_.value_or(0), kMostJobs);
  for (const std::string& path : selection_->paths) protect(path);
}

void Invocation::protect(const std::string& path) {
  if (!path.empty()) inputs_.push_back(path);
  if (!path.empty() && !output_path_.empty() && absolute_path(path) == absolute_path(output_path_)) {
    throw Error(path, "it is an input, so -o will not overwrite it");
  }
}

bool Invocation::to_terminal() const { return (output_path_.empty() || output_path_ == "-") && is_terminal(stdout); }

Presentation Invocation::presentation() const {
  Presentation presentation;
  if (format_ == "json") presentation.format = Format::Json;
  if (format_ == "csv") presentation.format = Format::Csv;
  if (format_ == "markdown") presentation.format = Format::Markdown;
  if (format_ == "html") {
    presentation = {.format = Format::Html, .source = !no_source_, .command = command_, .inputs = inputs_};
  }
  return presentation.format == Format::Text ? text_presentation(to_terminal() ? stdout : nullptr) : presentation;
}

Presentation Invocation::text_presentation(std::FILE* terminal) const {
  const bool capable = terminal != nullptr && takes_escapes(terminal) && !environment_variable("NO_COLOR");
  Presentation presentation{.color = color_ == "always" || (color_ == "auto" && capable)};
  if (terminal != nullptr) {
    const std::uint64_t stated = parse_unsigned(environment_variable("COLUMNS").value_or("")).value_or(0);
    presentation.width = stated != 0 ? stated : terminal_columns(terminal);
  }
  return presentation;
}

Presentation Invocation::aside_presentation() const {
  return text_presentation(is_terminal(stderr) ? stderr : nullptr);
}

void Invocation::write_aside(const Report& report) {
  std::string text;
  Output output = Output::to_string(text);
  write_report(report, aside_presentation(), output);
  output.finish();
  console_.tool_output(text);
}

Output& Invocation::output() {
  if (!output_) {
    // NOLINTNEXTLINE(modernize-make-unique): an Output cannot be moved.
    output_.reset(new Output(output_path_.empty() ? Output::to_stdout() : Output::to_file(output_path_)));
    if (to_terminal()) output_->before_first_write([this] { console_.end_progress(); });
  }
  return *output_;
}

void Invocation::finish() {
  if (output_) output_->finish();
}

}  // namespace sassscope::cli
