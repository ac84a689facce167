#include "commands/kernels/exploration.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <iterator>
#include <map>
#include <numeric>
#include <tuple>
#include <utility>

#include "base/sorting.hpp"
#include "base/text.hpp"
#include "base/work_watch.hpp"
#include "commands/kernels/kernel_details.hpp"
#include "inputs/launch.hpp"

namespace sassscope {
namespace {

using GroupCounts = decltype(ExploredKernel::groups)::value_type;

GroupCounts count_groups(const KernelStudy& study) {
  GroupCounts groups{};
  for (const Instruction& instruction : study.code().instructions()) {
    if (!instruction.co_issued) ++groups.at(static_cast<std::size_t>(instruction_group(instruction.operation)));
  }
  return groups;
}

std::vector<TopFinding> find_top_findings(const std::vector<ExploredKernel>& kernels) {
  std::map<const FindingType*, TopFinding> by_type;
  for (std::size_t id = 0; id < kernels.size(); ++id) {
    // A kernel has at most one finding of a kind.
    for (const PlacedFinding& placed : kernels[id].findings) {
      if (placed.finding.figures.has("repeats_uncoalesced_access")) continue;
      TopFinding& top = by_type[placed.finding.type];
      if (++top.kernels == 1 || placed.finding.cost > top.placed.finding.cost) top = {placed, id, top.kernels};
    }
  }
  std::vector<TopFinding> tops;
  tops.reserve(by_type.size());
  for (auto& [type, top] : by_type) tops.push_back(std::move(top));
  sort_stably(tops, std::greater(), [](const TopFinding& top) { return top.placed.finding.cost; });
  return tops;
}

// The kernels that the findings name come first, then those with the most expensive findings, then the longest.
std::vector<std::size_t> choose_detailed(Exploration& page) {
  const std::vector<ExploredKernel>& kernels = page.kernels;
  std::vector<std::size_t> order;
  std::vector<std::tuple<bool, double, std::uint32_t>> interest(kernels.size());
  for (std::size_t id = 0; id < kernels.size(); ++id) {
    if (kernels[id].instructions != 0) order.push_back(id);
    interest[id] = {false, kernels[id].score.value_or(0), kernels[id].instructions};
  }
  for (const TopFinding& top : page.top_findings) std::get<0>(interest[top.kernel]) = true;
  if (!page.options.ordered) {
    sort_stably(order, std::greater(), [&](std::size_t id) { return interest[id]; });
  }
  std::size_t count = 0;
  for (std::size_t spent = 0; count < order.size(); ++count) {
    spent += kernels[order[count]].instructions + kPageInstructionsPerKernel;
    if (spent > kPageInstructions && count != 0 && !page.options.all) break;
  }
  page.cut_short = count < order.size();
  order.resize(count);
  std::ranges::sort(order);
  return order;
}

// Opens each image once, and works on its kernels in parallel. Without `diagnostics`, an `Error` ends it all.
void reopen_each(std::span<const std::size_t> ids, const std::function<const KernelHandle&(std::size_t)>& handle_of,
                 unsigned jobs, Diagnostics* diagnostics,
                 const std::function<Commit(const ReopenedModule& opened, std::size_t id)>& work) {
  const auto guard = [diagnostics](Task task) {
    return diagnostics != nullptr ? guarded(std::move(task), *diagnostics) : task;
  };
  std::map<const Image*, std::vector<std::size_t>> by_image;
  std::vector<Task> tasks;
  for (const std::size_t id : ids) {
    const KernelHandle& handle = handle_of(id);
    std::vector<std::size_t>& members = by_image[handle.image];
    members.push_back(id);
    if (members.size() != 1) continue;
    const auto open = [&](std::vector<Task>& subtasks) {
      const auto opened = std::make_shared<ReopenedModule>(*handle.image);
      opened->study.set_group(handle.group.get());
      for (const std::size_t member : members)
        subtasks.push_back(guard({[&work, opened, member](std::vector<Task>&) { return work(*opened, member); }}));
      return Commit();
    };
    tasks.push_back(guard({open}));
  }
  run_in_order(std::move(tasks), jobs);
}

void add_details(Exploration& page, SourceFiles* sources, unsigned jobs, Diagnostics& diagnostics) {
  const auto detail = [&](const ReopenedModule& opened, std::size_t id) -> Commit {
    ExploredKernel& row = page.kernels[id];
    const KernelStudy study(opened.module->kernels()[row.handle.index], opened.study,
                            {.launch = row.launch, .group = row.handle.group.get(), .keeps_minor = row.keeps_minor});
    return [&row, packed = page.options.pack(details_of(study, page.options, sources))]() mutable {
      row.details = std::move(packed);
    };
  };
  const auto handle_of = [&page](std::size_t id) -> const KernelHandle& { return page.kernels[id].handle; };
  reopen_each(choose_detailed(page), handle_of, jobs, &diagnostics, detail);
}

// Tells `diagnostics` which source text went into the page and which did not. Returns the same for the page itself.
std::vector<std::string> account_for_sources(const SourceFiles& sources, Diagnostics& diagnostics) {
  std::vector<std::string> notes;
  if (sources.quoted_count() != 0) {
    const std::string files = counted(sources.quoted_count(), "source file");
    diagnostics.note(fmt::format("the report embeds text from {}; --no-source leaves it out", files));
    notes.push_back(fmt::format("This report embeds text from {}.", files));
  }
  if (const std::vector<std::string> outside = sources.outside_scope(); !outside.empty()) {
    const std::string files = counted(outside.size(), "source file");
    diagnostics.note(
        fmt::format("the report leaves out {} from outside this project ({}{}); --source-root FOLDER "
                    "lets a folder's files in",
                    files, outside.front(), outside.size() > 1 ? ", ..." : ""));
    notes.push_back(fmt::format("Left out: {} from outside the project.", files));
  }
  for (const std::string& warning : sources.edit_warnings()) {
    diagnostics.warning(warning);
    notes.push_back(warning + ".");
  }
  return notes;
}

std::vector<ExploredKernel> explore_all(InputOptions input, const MetricOptions& metrics, bool needs_code,
                                        Diagnostics& diagnostics) {
  validate_launch(metrics.launch);
  input.line_info = true;
  std::vector<ExploredKernel> kernels;
  EqualCode equal_code;
  const auto work = [&](StudyBatch& batch) -> Commit {
    std::vector<ExploredKernel> found;
    for (const Kernel* kernel : batch.kernels) {
      const KernelStudy study(*kernel, batch.shared,
                              {.launch = metrics.launch, .with_text = false, .equal_code = &equal_code});
      found.push_back(needs_code ? explore_kernel(batch, study) : explore_kernel(batch, study, metrics));
    }
    return [&kernels, found = std::move(found)]() mutable { std::ranges::move(found, std::back_inserter(kernels)); };
  };
  const StudySummary walk =
      walk_studies(input, {.ptx_instead = metrics.ptx, .accept_unopened = true}, diagnostics, work);
  warn_of_unopened(walk, diagnostics);
  walk.gaps.report_uncounted(diagnostics);
  if (needs_code) walk.gaps.report_targets(join(input.paths, ", "), "kernel", "shown", diagnostics);
  return kernels;
}

}  // namespace

ExploredKernel explore_kernel(StudyBatch& batch, const KernelStudy& study, MetricOptions metrics) {
  metrics.mix = true;
  ExploredKernel row{.handle = batch.handle_of(study.kernel),
                     .launch = study.options().launch,
                     .keeps_minor = study.options().keeps_minor};
  // The findings come first, so that the mix can use their graph and loops.
  if (is_machine_code(study.kernel.module->format()) && batch.decodes(study)) row.score = study.score();
  if (const Mix* mix = measured_mix(batch, study, metrics)) {
    row.instructions = mix->instructions;
    row.groups = *study.shared_by_equal_code<GroupCounts>([&study] { return count_groups(study); });
  }
  if (row.score) {
    for (const Finding& finding : study.findings()) {
      PlacedFinding& placed = row.findings.emplace_back();
      placed.finding = {finding.cost, finding.figures, finding.advice, {}, finding.type};
      placed.finding.saves_ns = finding.saves_ns;
      if (finding.sites.empty()) continue;
      placed.place = study.place(finding.sites.front());
      placed.address = study.code().instructions()[finding.sites.front()].address;
    }
  }
  row.kernel = measure_kernel(batch, study, metrics);
  return row;
}

ExploredKernel explore_kernel(StudyBatch& batch, const KernelStudy& study) {
  return explore_kernel(batch, study, {.ptx = study.kernel.module->format() == ImageFormat::Ptx});
}

std::vector<ExploredKernel> explore_handles(std::span<const KernelHandle* const> handles, const MetricOptions& metrics,
                                            unsigned jobs, UndecodedCode& gaps, Diagnostics* diagnostics) {
  std::vector<ExploredKernel> rows(handles.size());
  const auto make_row = [&](const ReopenedModule& opened, std::size_t id) -> Commit {
    const KernelHandle& handle = *handles[id];
    if (handle.index >= opened.module->kernels().size()) fail_as_changed(handle.image->file);
    StudyBatch batch({.module = opened.module, .group = handle.group, .image = handle.image}, opened.study);
    const KernelStudy study(opened.module->kernels()[handle.index], opened.study,
                            {.launch = metrics.launch, .with_text = false});
    rows[id] = explore_kernel(batch, study, metrics);
    return [&gaps, own = std::move(batch.gaps)] { gaps.add(own); };
  };
  const auto handle_of = [&handles](std::size_t id) -> const KernelHandle& { return *handles[id]; };
  std::vector<std::size_t> ids(handles.size());
  std::iota(ids.begin(), ids.end(), 0);
  reopen_each(ids, handle_of, jobs, diagnostics, make_row);
  std::erase_if(rows, [](const ExploredKernel& row) { return row.handle.image == nullptr; });
  return rows;
}

std::shared_ptr<const Exploration> explore(std::vector<ExploredKernel> kernels, const ExplorerOptions& options,
                                           const InputOptions& input, const MetricOptions& metrics,
                                           Diagnostics& diagnostics) {
  auto page = std::make_shared<Exploration>(Exploration{options, metrics, std::move(kernels)});
  page->metrics.mix = true;
  page->jobs = input.jobs;
  page->top_findings = find_top_findings(page->kernels);
  SourceFiles sources{SourceScope(options.source_roots)};
  add_details(*page, options.source ? &sources : nullptr, input.jobs, diagnostics);
  for (ExploredKernel& row : page->kernels) {
    row.handle = {};
    row.keeps_minor = nullptr;
  }
  page->source_notes = account_for_sources(sources, diagnostics);
  page->problems = diagnostics.problem_count();
  return page;
}

std::shared_ptr<const Exploration> explore_inputs(const InputOptions& input, const ExplorerOptions& options,
                                                  const MetricOptions& metrics, Diagnostics& diagnostics) {
  return explore(explore_all(input, metrics, options.needs_code, diagnostics), options, input, metrics, diagnostics);
}

std::shared_ptr<const Exploration> explore_known_inputs(const InputOptions& input, const ExplorerOptions& options,
                                                        Diagnostics& diagnostics) {
  Diagnostics silent;
  try {
    return explore(explore_all(input, {}, false, silent), options, input, {}, diagnostics);
  } catch (const NothingToShow&) {
    return nullptr;  // A recording need not hold its code.
  }
}

}  // namespace sassscope
