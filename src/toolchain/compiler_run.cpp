#include "toolchain/compiler_run.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <cstring>
#include <utility>

#include "base/error.hpp"
#include "base/io/files.hpp"
#include "base/io/inputs_read.hpp"
#include "base/io/text_search.hpp"
#include "base/system/process.hpp"
#include "base/text.hpp"
#include "toolchain/compile_cache.hpp"

namespace sassscope {
namespace {

std::string program_identity(const std::string& path) {
  const FileStamp stamp = file_stamp(path).value_or(FileStamp());
  return fmt::format("{} {} {}", path, stamp.size, stamp.modified);
}

std::string with_folder_as(std::string text, const std::string& folder, std::string_view label) {
  if (folder.empty() || !contains(text, folder)) return text;
  std::string replaced;
  std::size_t done = 0;
  for (std::size_t at = text.find(folder); at != std::string::npos; at = text.find(folder, done)) {
    replaced.append(text, done, at - done).append(label);
    done = at + folder.size();
  }
  return replaced.append(text, done);
}

// Every line that the compiler would read, and every macro. Expanding those is most of the preprocessor's work, and
// tells nothing more, unless one of them is the clock.
std::optional<std::string> unexpanded_source(CommandLine preprocessor) {
  preprocessor.emplace_back("-fdirectives-only");
  ProcessResult result = run_process(preprocessor);
  const auto is_used = [&result](std::string_view macro) {
    return find_by_rare_letter(result.out, macro, macro[2]) != std::string_view::npos;
  };
  constexpr auto kClocks = std::to_array<std::string_view>({"__DATE__", "__TIME__", "__TIMESTAMP__"});
  if (result.status != 0 || result.out.empty() || std::ranges::any_of(kClocks, is_used)) return std::nullopt;
  return std::move(result.out);
}

struct CompileIdentity {
  std::string key;
  std::vector<std::string> files;  // Those that the steps name, such as option files.
  bool preprocesses_once = false;  // With a preprocessor that takes GCC's options.
};

// We ask the compiler what it would run and what those programs would be given, and so need not know which variables,
// files and folders it consults. Empty if it does not tell: the result is then not cached.
std::optional<CompileIdentity> identify_compile(const CompilerRun& run, const std::string& own_folder,
                                                const CompileJob::Copy& copy) {
  if (!cache_folder() || (!copy.folder.empty() && !copy.reusable)) return std::nullopt;
  // The preprocessed source stands for the files of both folders.
  const auto without_folders = [&](std::string text) {
    return with_folder_as(with_folder_as(std::move(text), own_folder, ""), copy.folder, copy.label);
  };
  try {
    const std::optional<DryRun> dry_run = run.dry_run(run.command);
    if (!dry_run || dry_run->preprocessors.empty()) return std::nullopt;
    std::vector<std::string> parts = run.command;
    parts.insert(parts.end(), {absolute_path("."), program_identity(run.command[0])});
    parts.insert(parts.end(), dry_run->settings.begin(), dry_run->settings.end());
    for (const std::string& library : dry_run->libraries) parts.push_back(program_identity(library));
    for (const CommandLine& step : dry_run->steps) {
      parts.push_back(program_identity(step[0]));
      parts.insert(parts.end(), step.begin() + 1, step.end());
    }
    for (const CommandLine& preprocessor : dry_run->preprocessors) {
      // The comments that it keeps would tell apart two copies that give the same code.
      auto source = dry_run->gnu_preprocessors && copy.folder.empty() ? unexpanded_source(preprocessor) : std::nullopt;
      ProcessResult result = source ? ProcessResult{.status = 0, .out = std::move(*source)} : run_process(preprocessor);
      if (result.status != 0 || result.out.empty()) return std::nullopt;
      parts.push_back(content_hash(without_folders(std::move(result.out))));
    }
    return CompileIdentity{without_folders(join(parts, std::string_view("\0", 1))), files_named_by(dry_run->steps),
                           dry_run->gnu_preprocessors && dry_run->preprocessors.size() == 1};
  } catch (const Error&) {
    return std::nullopt;
  }
}

void note_named_files(const CommandLine& command) {
  try {
    std::ranges::for_each(files_named_by({command}), note_input);
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch)
    // Whether a file of options is wrong is for the compiler to say.
  }
}

// A file that was saved while the compiler ran may not be what it read.
bool changed_since(const std::vector<std::string>& files, const std::string& marker) {
  const FileStamp start = file_stamp(marker).value_or(FileStamp());
  return std::ranges::any_of(files, [start](const std::string& path) {
    const auto stamp = file_stamp(path);
    return stamp && stamp->modified >= start.modified;
  });
}

std::vector<std::string> parse_dependency_rule(std::string_view rule) {
  std::vector<std::string> files;
  const std::size_t colon = rule.find(": ");
  if (colon == std::string_view::npos) return files;
  bool inside = false;
  for (std::size_t at = colon + 1; at < rule.size(); ++at) {
    const std::string_view pair = rule.substr(at, 2);
    if (pair == "\\\n" || pair == "\\\r" || contains(" \t\r\n", pair.substr(0, 1))) {
      inside = false;
      continue;
    }
    if (!std::exchange(inside, true)) files.emplace_back();
    if (pair == "\\ " || pair == "\\#" || pair == "$$") ++at;
    files.back() += rule[at];
  }
  return files;
}

}  // namespace

std::vector<std::string> note_files_of_rule(const std::string& path) {
  std::vector<std::string> files = parse_dependency_rule(is_file(path) ? read_file(path) : "");
  std::ranges::for_each(files, note_input);
  return files;
}

CompileResult run_compiler(const CompileJob& job, CompilerRun run, const std::function<void()>& on_start) {
  std::vector<std::string>& command = run.command;
  command.push_back(job.source.starts_with('-') ? "./" + job.source : job.source);
  note_named_files(command);
  const TemporaryFolder folder;
  if (run.prepare) {
    const std::vector<std::string> arguments = run.prepare(folder.path());
    command.insert(command.begin() + 1, arguments.begin(), arguments.end());
  }
  const auto identity = identify_compile(run, folder.path(), job.copy);
  // Checking an entry reads its files, which notes them as inputs.
  if (auto cached = identity ? CompileCache(identity->key).find() : std::nullopt) {
    return {std::move(cached->output), std::move(cached->messages), std::move(cached->files)};
  }

  on_start();
  const std::string output = join_path(folder.path(), "code.fatbin");
  const std::string rule = join_path(folder.path(), "code.d");
  const std::string marker = join_path(folder.path(), "started");
  write_file(marker, "");
  command.insert(command.end(), {"-o", output});
  // For its own -MD, nvcc also preprocesses the host's side, which adds a fifth to a small compile. It splits the value
  // of -Xcompiler at commas, and hands it to a shell.
  const auto is_plain = [](unsigned char c) { return std::isalnum(c) != 0 || std::strchr("/._-", c) != nullptr; };
  if (identity && identity->preprocesses_once && std::ranges::all_of(rule, is_plain))
    run.rule_options = {"-Xcompiler=-MD,-MF", "-Xcompiler"};
  command.insert(command.end(), run.rule_options.begin(), run.rule_options.end());
  command.push_back(rule);
  const ProcessResult process = run_process(command);
  std::vector<std::string> files = note_files_of_rule(rule);
  std::string messages = process.out + process.err;
  if (!job.copy.folder.empty()) messages = with_folder_as(std::move(messages), job.copy.folder + "/", job.copy.label);
  if (process.status != 0 || !is_file(output)) return {std::nullopt, std::move(messages)};

  CachedRun result{read_file(output), std::move(messages), std::move(files)};
  // A path that we misread would pass for a file that never changes.
  const bool understood = !result.files.empty() && std::ranges::all_of(result.files, is_file);
  if (identity) result.files.insert(result.files.end(), identity->files.begin(), identity->files.end());
  std::erase_if(result.files, [&](const std::string& path) {
    return path.starts_with(folder.path()) ||
           (!job.copy.folder.empty() && lies_within(absolute_path(path), job.copy.folder));
  });
  for (std::string& path : result.files) {
    if (!job.copy.folder.empty() && path.starts_with(job.copy.folder)) path = absolute_path(path);  // It is a link.
  }
  std::ranges::sort(result.files);
  result.files.erase(std::unique(result.files.begin(), result.files.end()), result.files.end());
  if (identity && understood && !changed_since(result.files, marker)) CompileCache(identity->key).store(result);
  return {std::move(result.output), std::move(result.messages), std::move(result.files)};
}

}  // namespace sassscope
