#include <optional>

#include "tools/io/output.h"
#include "tools/io/stop.h"
#include "tools/shmctl/page_server.h"
#include "tools/shmctl/status/prometheus.h"
#include "tools/shmctl/status/status_json.h"
#include "tools/shmctl/streams.h"
#include "tools/shmctl/verbs/verbs.h"

namespace shmctl {
namespace {

class MetricsVerb final : public Verb {
 public:
  void declare(Syntax& syntax) override {
    syntax.description =
        "Print the metrics of streams and groups in Prometheus's text format, or serve them on "
        "loopback. With --json the figures are those of `ls --json`.";
    syntax.examples = {{"Print them once", "shmctl metrics"},
                       {"Serve http://127.0.0.1:9464/metrics", "shmctl metrics --port 9464"}};
    syntax.argument("NAME", "The streams. Default: all, at each request.", names_);
    syntax.option("--port", "N", "Serve /metrics on 127.0.0.1. 0 takes a free port.", port_,
                  count_within<std::uint16_t>(0, UINT16_MAX));
  }

  int run(const Context& context) override {
    if (!names_.empty()) names_ = named_or_all(names_, context.location);
    const auto render = [&] {
      const auto statuses = statuses_of(names_, context.location);
      return context.json ? Json::array(statuses, status_json).line() : prometheus_text(statuses);
    };
    if (port_) {
      catch_stop_signals();
      serve_page(
          *port_,
          {"/metrics",
           context.json ? "application/json" : "text/plain; version=0.0.4; charset=utf-8", render});
    } else {
      print(render());
    }
    return exit_done;
  }

 private:
  std::vector<std::string> names_;
  std::optional<std::uint16_t> port_;
};

}  // namespace

std::unique_ptr<Verb> make_metrics_verb() { return std::make_unique<MetricsVerb>(); }

}  // namespace shmctl
