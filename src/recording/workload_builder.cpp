#include "recording/workload_builder.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "image/demangle.hpp"
#include "recording/roofline.hpp"
#include "recording/shared_metrics.hpp"

namespace sassscope::recording {

class WorkloadBuilder::Latest : public LaunchValues {
 public:
  Latest(const WorkloadBuilder& builder, double duration_ns) : builder_(builder), duration_ns_(duration_ns) {}

  double operator[](std::string_view name) const override {
    const auto found = builder_.series_index_.find(name);
    if (found == builder_.series_index_.end()) return NAN;
    const Series& series = builder_.series_[found->second];
    return series.latest_launch == builder_.launches_with_readings_ ? series.latest : NAN;
  }
  [[nodiscard]] double duration_ns() const override { return duration_ns_; }

 private:
  const WorkloadBuilder& builder_;
  double duration_ns_;
};

WorkloadBuilder::WorkloadBuilder(std::optional<Vendor> vendor, Workload described)
    : vendor_(vendor), workload_(std::move(described)) {
  if (workload_.demangled.empty()) workload_.demangled = demangle(workload_.name);
}

void WorkloadBuilder::add_launch(std::optional<double> duration_ns, std::span<const Reading> readings) {
  ++launches_;
  if (duration_ns) durations_.push_back(*duration_ns);
  add_readings(duration_ns, readings);
}

void WorkloadBuilder::add_readings(std::optional<double> duration_ns, std::span<const Reading> readings) {
  if (readings.empty()) return;
  ++launches_with_readings_;
  for (std::size_t i = 0; i < readings.size(); ++i) add(readings[i], i);
  const Latest values(*this, duration_ns.value_or(NAN));
  for (const SharedMetric& metric : shared_metrics()) {
    for (const MetricSource& source : metric.sources) {
      if (source.vendor == vendor_ && source.formula != nullptr) add({source.name, source.formula(values)}, 0);
    }
  }
}

void WorkloadBuilder::add(const Reading& reading, std::size_t likely_index) {
  if (!std::isfinite(reading.value)) return;
  std::size_t index = likely_index;
  if (index >= series_.size() || series_[index].name != reading.name) {
    auto found = series_index_.find(reading.name);
    if (found == series_index_.end()) {
      found = series_index_.emplace(reading.name, series_.size()).first;
      series_.push_back({std::string(reading.name), std::string(reading.unit), 0, reading.value});
    }
    index = found->second;
  }
  Series& series = series_[index];
  if (series.latest_launch == launches_with_readings_) return;  // A page may show one metric twice.
  series.sum += reading.value;
  series.maximum = std::max(series.maximum, reading.value);
  ++series.count;
  series.latest = reading.value;
  series.latest_launch = launches_with_readings_;
}

void WorkloadBuilder::add_shape(const std::optional<Extent>& grid, const std::optional<Extent>& block) {
  if (!workload_.grid) workload_.grid = grid;
  if (!workload_.block) workload_.block = block;
  if ((grid && grid != workload_.grid) || (block && block != workload_.block)) workload_.shape_varies = true;
}

Workload WorkloadBuilder::finish(bool first_apart) && {
  if (launches_ > 0) workload_.launches = launches_;
  if (first_apart && durations_.size() > 1) {
    workload_.first_launch_ns = durations_.front();
    durations_.erase(durations_.begin());
  }
  if (!durations_.empty()) workload_.durations = summarize_durations(std::move(durations_));

  for (Series& series : series_) {
    const double average = series.sum / static_cast<double>(series.count);
    workload_.metrics.push_back({series.name, series.name, std::move(series.unit), average, series.maximum});
  }
  add_shared_metrics(vendor_, workload_);

  if (!counted_launches_are_typical(workload_)) return std::move(workload_);
  const std::optional<double> bytes = workload_.average_of("dram_bytes");
  if (!workload_.flops) workload_.flops = counted_flops(workload_, nullptr);
  if (!workload_.bytes && bytes) workload_.bytes = Work{*bytes, true};
  return std::move(workload_);
}

}  // namespace sassscope::recording
