#include "weir/server/metrics/exposition.h"

#include <cmath>

#include <prometheus/text_serializer.h>

namespace weir {

Exposition::Metric Exposition::Metric::AddNumber(double value, Labels labels) const {
  // The family's type says which of the two is written.
  owner_.families_[index_].metric.push_back({.label = std::move(labels), .counter = {value}, .gauge = {value}});
  return *this;
}

Exposition::Metric Exposition::Metric::Add(const Histogram& histogram, Labels labels) const {
  prometheus::ClientMetric::Histogram cumulative{.sample_sum = histogram.sum_seconds};
  for (size_t i = 0; i < histogram.counts.size(); ++i) {
    cumulative.sample_count += histogram.counts[i];
    const double bound = i < Histogram::kBounds.size() ? Histogram::kBounds[i] : HUGE_VAL;
    cumulative.bucket.push_back({cumulative.sample_count, bound});
  }
  owner_.families_[index_].metric.push_back({.label = std::move(labels), .histogram = std::move(cumulative)});
  return *this;
}

Exposition::Metric Exposition::Declare(const char* name, const char* help, prometheus::MetricType type) {
  families_.push_back({name, help, type});
  return {*this, families_.size() - 1};
}

std::string Exposition::Text() const { return prometheus::TextSerializer().Serialize(families_); }

}  // namespace weir
