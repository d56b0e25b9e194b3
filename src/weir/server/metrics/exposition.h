// server/metrics/exposition.h: the metrics of one scrape, on their way to Prometheus's text format.
#pragma once

#include <string>
#include <vector>

#include <prometheus/metric_family.h>

#include "weir/base/histogram.h"

namespace weir {

using Labels = std::vector<prometheus::ClientMetric::Label>;

class Exposition {
 public:
  static constexpr const char* kContentType = "text/plain; version=0.0.4; charset=utf-8";

  // The series of one metric. It must not outlive its exposition.
  class Metric {
   public:
    Metric(Exposition& owner, size_t index) : owner_(owner), index_(index) {}

    template <typename Number>
      requires std::is_arithmetic_v<Number>
    Metric Add(Number value, Labels labels = {}) const {
      return AddNumber(static_cast<double>(value), std::move(labels));
    }
    Metric Add(std::chrono::duration<double> time, Labels labels = {}) const {
      return AddNumber(time.count(), std::move(labels));
    }
    Metric Add(const Histogram& histogram, Labels labels = {}) const;

   private:
    Metric AddNumber(double value, Labels labels) const;

    Exposition& owner_;
    size_t index_;
  };

  // A metric is declared even if it gets no series.
  Metric Counter(const char* name, const char* help) { return Declare(name, help, prometheus::MetricType::Counter); }
  Metric Gauge(const char* name, const char* help) { return Declare(name, help, prometheus::MetricType::Gauge); }
  Metric Timing(const char* name, const char* help) { return Declare(name, help, prometheus::MetricType::Histogram); }

  std::string Text() const;

 private:
  Metric Declare(const char* name, const char* help, prometheus::MetricType type);

  std::vector<prometheus::MetricFamily> families_;
};

}  // namespace weir
