#include "gate/baseline.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>
#include <mutex>

#include "base/error.hpp"
#include "base/io/files.hpp"
#include "base/io/inputs_read.hpp"
#include "base/json_reader.hpp"
#include "base/json_writer.hpp"
#include "base/parallel.hpp"
#include "base/system/system.hpp"
#include "base/text.hpp"
#include "base/text_file.hpp"
#include "gate/baseline_pieces.hpp"
#include "inputs/launch.hpp"
#include "inputs/machines/known_machines.hpp"

namespace sassscope {
namespace {

// Of the waste in one memory space, for one shape of the block.
struct WasteKeys {
  WasteKeys() = default;
  explicit WasteKeys(const std::string& key) : worst(key), excess(key + "_excess"), mean(key + "_mean") {}

  std::string worst;
  std::string excess;
  std::string mean;
};

// For one of `kUsualRows`, or with 0 for the block that was given or guessed.
const WasteKeys& waste_keys(Figure figure, std::uint32_t row = 0) {
  static const auto all = [] {
    ByRatio<std::map<std::uint32_t, WasteKeys>> keys;
    for (const Figure each : kFigures) {
      const FigureType& type = type_of(each);
      if (!type.is_ratio) continue;
      keys[each][0] = WasteKeys(std::string(type.key));
      for (const std::uint32_t width : kUsualRows)
        keys[each][width] = WasteKeys(fmt::format("{}_x{}", type.key, width));
    }
    return keys;
  }();
  return all[figure].at(row);
}

constexpr std::string_view kBaselineKind = "sassscope-baseline";
constexpr std::uint64_t kBaselineSchema = 1;

class BaselineReader {
 public:
  BaselineReader(const std::string& path, TextPool& texts)
      : path_(path), texts_(texts), file_(map_text_file(path)), pieces_(cut_baseline(file_->bytes())) {}

  Baseline read(unsigned jobs) {
    const nlohmann::json document = parse(pieces_.rest);
    refuse_later_format(document);
    if (!document.is_object() || !document.contains("kind") || document["kind"] != std::string(kBaselineKind)) {
      throw Error(path_, "this is not a baseline: `sassscope check --update` writes one");
    }
    if (member(document, "schema") != kBaselineSchema) damaged("its schema version is invalid");
    Baseline baseline;
    for (const nlohmann::json& compiler : list(document, "compilers")) baseline.compilers.emplace(text(compiler));
    static_cast<void>(list(document, "kernels"));
    baseline.kernels = records(jobs);
    if (baseline.kernels.empty()) damaged("it has no kernels");
    baseline.is_first_release = !document.contains("unchecked");
    if (baseline.is_first_release) return baseline;
    for (const nlohmann::json& entry : list(document, "unchecked")) baseline.unchecked.push_back(unchecked_code(entry));
    return baseline;
  }

  void refuse_if_foreign() const {
    if (!trim(text_).empty() && !contains(text_, kBaselineKind)) {
      throw Error(path_, "this is not a baseline, so --update will not overwrite it");
    }
    refuse_later_format(try_parse_json(pieces_.rest));
  }

 private:
  [[noreturn]] void damaged(std::string_view cause) const {
    throw Error(path_, fmt::format("the baseline is damaged: {}", cause));
  }

  [[nodiscard]] nlohmann::json parse(std::string_view piece) const {
    nlohmann::json value = try_parse_json(piece);
    if (value.is_discarded() || contains(piece, std::string_view("\0", 1))) explain_bad_json();
    return value;
  }

  [[noreturn]] void explain_bad_json() const {
    if (trim(text_).empty()) damaged("it is empty");
    if (contains(text_, "\n<<<<<<< ")) damaged("it has a merge conflict");
    if (contains(text_, std::string_view("\0", 1))) damaged("it has a NUL byte");
    try {
      static_cast<void>(parse_json(text_).size());
    } catch (const nlohmann::json::parse_error& error) {
      const auto before = text_.substr(0, error.byte - 1);
      damaged(fmt::format("it is not valid JSON at line {}", std::ranges::count(before, '\n') + 1));
    } catch (const nlohmann::json::exception&) {
      damaged("a number is out of range");
    }
    damaged("it is not valid JSON");
  }

  [[nodiscard]] std::vector<KernelRecord> records(unsigned jobs) const {
    constexpr std::size_t kRecordsAtOnce = 512;
    const std::span<const Bytes> entries = pieces_.kernels;
    std::vector<KernelRecord> kernels(entries.size());
    parallel_for((entries.size() + kRecordsAtOnce - 1) / kRecordsAtOnce, jobs, [&](std::size_t part) {
      const PlainLocale plain;
      const std::size_t first = part * kRecordsAtOnce;
      const std::size_t last = std::min(first + kRecordsAtOnce, entries.size()) - 1;
      for (std::size_t index = first; index <= last; ++index) {
        kernels[index] = record(parse(entries[index].text()));
        if (index < pieces_.lines.size()) kernels[index].line = pieces_.lines[index];
      }
      const std::uint64_t begin = entries[first].offset();
      file_->bytes().slice(begin, entries[last].offset() - begin).release();
    });
    return kernels;
  }

  void refuse_later_format(const nlohmann::json& document) const {
    const auto schema = document.find("schema");
    if (schema == document.end() || !schema->is_number_unsigned() || *schema <= kBaselineSchema) return;
    throw Error(path_, fmt::format("the baseline has schema {}, and this release reads {}: use a newer sassscope",
                                   schema->get<std::uint64_t>(), kBaselineSchema));
  }

  [[nodiscard]] const nlohmann::json& member(const nlohmann::json& object, std::string_view key) const {
    const auto found = object.find(std::string(key));
    if (found == object.end()) damaged(fmt::format("\"{}\" is missing", key));
    return *found;
  }

  [[nodiscard]] const nlohmann::json& list(const nlohmann::json& object, std::string_view key) const {
    if (!member(object, key).is_array()) damaged(fmt::format("\"{}\" is not a list", key));
    return member(object, key);
  }

  [[nodiscard]] std::string_view text(const nlohmann::json& value) const {
    if (!value.is_string()) damaged("a name is not a string");
    return texts_.keep(value.get_ref<const std::string&>());
  }

  [[nodiscard]] std::optional<double> number(const nlohmann::json& object, std::string_view key, double most) const {
    const nlohmann::json& value = member(object, key);
    if (value.is_null()) return std::nullopt;
    if (!value.is_number() || value < 0 || value > most) damaged(fmt::format("\"{}\" has an impossible value", key));
    return value.get<double>();
  }

  // False if it is missing.
  [[nodiscard]] bool flag(const nlohmann::json& object, std::string_view key) const {
    const auto found = object.find(std::string(key));
    if (found == object.end()) return false;
    if (!found->is_boolean()) damaged(fmt::format("\"{}\" has an impossible value", key));
    return found->get<bool>();
  }

  [[nodiscard]] WasteSpread spread(const nlohmann::json& entry, const WasteKeys& keys) const {
    if (!entry.contains(keys.mean)) return {};
    return {number(entry, keys.excess, HUGE_VAL).value_or(0),
            number(entry, keys.mean, std::numeric_limits<std::uint32_t>::max()).value_or(1)};
  }

  [[nodiscard]] KernelRecord record(const nlohmann::json& entry) const {
    constexpr double kMost = std::numeric_limits<std::uint32_t>::max();
    KernelRecord kernel{text(member(entry, "demangled")), text(member(entry, "arch")), text(member(entry, "name"))};
    if (!Target::parse(kernel.arch)) damaged("an \"arch\" is not a target");
    WasteByRow by_row{};
    for (const Figure figure : kFigures) {
      const FigureType& type = type_of(figure);
      if (type.may_be_missing && !entry.contains(std::string(type.key))) continue;
      kernel.figures[figure] =
          number(entry, type.key, figure == Figure::Occupancy ? 1 : (figure == Figure::Time ? HUGE_VAL : kMost));
      if (!type.is_ratio) continue;
      kernel.spreads[figure] = spread(entry, waste_keys(figure));
      for (const std::uint32_t row : kUsualRows) {
        const WasteKeys& keys = waste_keys(figure, row);
        if (entry.contains(keys.worst))
          by_row[figure][row] = {number(entry, keys.worst, kMost).value_or(1), spread(entry, keys)};
      }
    }
    kernel.waste_by_row = std::move(by_row);
    for (const nlohmann::json& finding : list(entry, "findings")) kernel.findings.push_back(text(finding));
    const auto given = [&](const char* key, double most) -> std::optional<std::uint32_t> {
      const auto value = entry.contains(key) ? number(entry, key, most) : std::nullopt;
      return value ? std::optional(static_cast<std::uint32_t>(*value)) : std::nullopt;
    };
    Launch launch{given("block_size", SmLimits::kMaxBlockSize), given("dynamic_shared_bytes", kMost)};
    if (launch.block_size == 0U) damaged("\"block_size\" has an impossible value");
    read_shapes_and_arguments(entry, kernel, launch);
    kernel.launch = std::move(launch);
    if (entry.contains("frame_bytes")) kernel.frame_bytes = number(entry, "frame_bytes", kMost);
    kernel.dynamic_stack = flag(entry, "dynamic_stack");
    kernel.occupancy_best_case = flag(entry, "occupancy_best_case");
    if (entry.contains("unit")) kernel.unit = text(member(entry, "unit"));
    return kernel;
  }

  void read_shapes_and_arguments(const nlohmann::json& entry, KernelRecord& kernel, Launch& launch) const {
    const std::string setting = fmt::format("{}: the baseline is damaged: a launch", path_);
    Launch guess;
    if (entry.contains("assumed_block")) guess.set_block(text(entry["assumed_block"]), setting);
    kernel.assumed_block = guess.block;
    if (entry.contains("block")) launch.set_block(text(entry["block"]), setting);
    if (entry.contains("grid")) launch.set_grid(text(entry["grid"]), setting);
    if (entry.contains("gpu")) launch.gpu = gpu_named(std::string(text(entry["gpu"])));
    if (entry.contains("trips")) {
      for (const nlohmann::json& each : list(entry, "trips")) launch.add_trips(text(each), setting);
    }
    if (!entry.contains("arguments")) return;
    for (const nlohmann::json& argument : list(entry, "arguments")) launch.add_argument(text(argument), setting);
  }

  // A machine file that is gone matters only to a rule on the time, which then says so.
  [[nodiscard]] ChosenGpu gpu_named(const std::string& name) const {
    const std::scoped_lock lock(gpus_mutex_);
    const auto [entry, is_new] = gpus_.try_emplace(name, ChosenGpu{name});
    if (is_new && (known_machine(name) != nullptr || is_file(name))) entry->second = choose_gpu(name);
    return entry->second;
  }

  [[nodiscard]] UncheckedCode unchecked_code(const nlohmann::json& entry) const {
    UncheckedCode code{std::string(text(member(entry, "format"))), std::string(text(member(entry, "arch")))};
    if (entry.contains("name")) code.name = text(member(entry, "name"));
    code.count =
        static_cast<std::int64_t>(number(entry, "count", std::numeric_limits<std::uint32_t>::max()).value_or(0));
    return code;
  }

  const std::string& path_;
  TextPool& texts_;
  Blob file_;
  std::string_view text_ = file_->bytes().text();
  BaselinePieces pieces_;
  mutable std::mutex gpus_mutex_;
  mutable std::map<std::string, ChosenGpu> gpus_;
};

// The lines of the file.
struct KernelLine {
  std::string_view demangled;
  std::string_view arch;
  results::Omittable<std::string_view> unit;
  results::Merged<results::ByName<std::optional<double>>> figures;
  results::Omittable<bool> occupancy_best_case;
  results::Omittable<double> frame_bytes;
  results::Omittable<bool> dynamic_stack;
  results::Omittable<std::uint32_t> block_size;
  results::Omittable<std::uint32_t> dynamic_shared_bytes;
  results::Omittable<std::string> block;
  results::Omittable<std::string> assumed_block;
  results::Omittable<std::string> grid;
  results::Omittable<std::vector<std::string_view>> arguments;
  results::Omittable<std::vector<std::string>> trips;
  results::Omittable<std::string_view> gpu;
  std::vector<std::string_view> findings;
  std::string_view name;
};

struct UncheckedLine {
  std::string_view format;
  std::string_view arch;
  std::int64_t count = 0;
  results::Omittable<std::string_view> name;
};

std::string block_line(const Dim3& block) { return fmt::format("{}x{}x{}", block[0], block[1], block[2]); }

KernelLine baseline_line(const KernelRecord& kernel) {
  KernelLine line{.demangled = kernel.demangled, .arch = kernel.arch, .findings = kernel.findings, .name = kernel.name};
  if (!kernel.unit.empty()) line.unit = kernel.unit;
  const auto add_spread = [&line](const WasteKeys& keys, const WasteSpread& spread) {
    if (spread.excess <= 0) return;
    line.figures.emplace_back(keys.excess, spread.excess);
    line.figures.emplace_back(keys.mean, spread.mean);
  };
  for (const Figure figure : kFigures) {
    const std::optional<double> value = kernel.figures[figure];
    const std::string_view key = type_of(figure).key;
    if (value || !type_of(figure).may_be_missing) line.figures.emplace_back(key, value);
    if (!type_of(figure).is_ratio) continue;
    add_spread(waste_keys(figure), kernel.spreads[figure]);
    for (const auto& [row, waste] : (*kernel.waste_by_row)[figure]) {
      line.figures.emplace_back(waste_keys(figure, row).worst, waste.worst);
      add_spread(waste_keys(figure, row), waste.spread);
    }
  }
  if (kernel.occupancy_best_case) line.occupancy_best_case.emplace(true);
  if (!kernel.figures[Figure::Stack]) line.frame_bytes = kernel.frame_bytes;
  if (kernel.dynamic_stack) line.dynamic_stack.emplace(true);
  line.block_size = kernel.launch->block_size;
  line.dynamic_shared_bytes = kernel.launch->dynamic_shared_bytes;
  if (kernel.launch->block) line.block = block_line(*kernel.launch->block);
  if (kernel.assumed_block) line.assumed_block = block_line(*kernel.assumed_block);
  if (kernel.launch->grid) line.grid = dimensions_text(*kernel.launch->grid);
  if (!kernel.launch->arguments.empty()) line.arguments.emplace();
  for (const LaunchArgument& argument : kernel.launch->arguments) line.arguments->push_back(argument.text);
  if (!kernel.launch->trips.empty()) line.trips.emplace();
  for (const GivenTrips& each : kernel.launch->trips) line.trips->push_back(each.text());
  if (!kernel.launch->gpu.text.empty()) line.gpu = kernel.launch->gpu.text;
  return line;
}

UncheckedLine baseline_line(const UncheckedCode& code) {
  UncheckedLine line{code.format, code.arch, code.count};
  if (code.name) line.name = *code.name;
  return line;
}

// Lines are sorted by their text, so they are written before the file is.
struct WrittenLine {
  std::string text;
};

void write_json(JsonWriter& json, const WrittenLine& line) { json.raw(line.text); }

template <typename T>
std::vector<WrittenLine> sorted_lines(const std::vector<T>& items, unsigned jobs) {
  std::vector<WrittenLine> lines(items.size());
  parallel_for(items.size(), jobs_for(items.size(), jobs), [&](std::size_t index) {
    JsonWriter(lines[index].text).value(baseline_line(items[index]));
    lines[index].text.shrink_to_fit();
  });
  std::ranges::sort(lines, {}, &WrittenLine::text);
  return lines;
}

struct BaselineFile {
  std::string_view kind = kBaselineKind;
  std::uint64_t schema = kBaselineSchema;
  std::set<std::string> compilers;
  std::vector<WrittenLine> kernels;
  results::Omittable<std::vector<WrittenLine>> unchecked;
};

}  // namespace

Baseline read_baseline(const std::string& path, TextPool& texts, unsigned jobs) {
  if (!is_file(path) && !is_folder(path) && !is_stream(path))
    throw Error(path, "there is no such baseline: --update writes one");
  return BaselineReader(path, texts).read(jobs);
}

void refuse_to_overwrite_others(const std::string& path) {
  TextPool texts;
  if (is_file(path)) BaselineReader(path, texts).refuse_if_foreign();
}

std::string baseline_text(const Baseline& baseline, unsigned jobs) {
  BaselineFile file{.compilers = baseline.compilers, .kernels = sorted_lines(baseline.kernels, jobs)};
  if (!baseline.is_first_release) file.unchecked.emplace(sorted_lines(baseline.unchecked, jobs));
  constexpr std::size_t kRoomAroundLine = 8;
  std::size_t bytes = 0;
  for (const WrittenLine& line : file.kernels) bytes += line.text.size() + kRoomAroundLine;
  std::string text;
  text.reserve(bytes + bytes / 8);
  JsonWriter(text, 0).begin_object(JsonWriter::Layout::Lines).members(file).end_document();
  return text;
}

}  // namespace sassscope
