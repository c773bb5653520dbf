#include "tools/gateway/serve.h"

#include "tools/io/descriptors.h"
#include "tools/io/output.h"
#include "tools/io/stop.h"
#include "tools/shmctl/stream_options.h"
#include "tools/shmctl/verbs/verbs.h"
#include "tools/text/json.h"
#include "tools/text/units.h"

namespace shmctl {
namespace {

class ServeVerb final : public Verb {
 public:
  void declare(Syntax& syntax) override {
    syntax.description =
        "Serve the Redis protocol until SIGINT or SIGTERM, so that stock Redis clients share "
        "streams with native processes. TCP needs a password, from a file or $SHMSTREAM_PASSWORD.";
    syntax.examples = {
        {"For clients on this host", "shmctl serve --socket ./streams.sock"},
        {"Over TCP on loopback", "shmctl serve --port 6380 --password-file ./password"}};
    syntax.option("--socket", "FILE", "Listen on this unix socket, which only its owner can use.",
                  config_.socket);
    syntax.option("--port", "N", "Listen on this TCP port. 0 takes a free one.", config_.port,
                  count_within<std::uint16_t>(0, UINT16_MAX));
    syntax.option("--bind", "ADDRESS", "The port's numeric address. Default: 127.0.0.1.",
                  config_.bind);
    syntax.option("--password-file", "FILE", "Holds the password for TCP clients.",
                  config_.password_file);
    syntax.flag("--no-password", "Serve TCP to anyone who can connect.", config_.no_password);
    syntax.option("--max-clients", "N", "The most connections. Default: 10000.",
                  config_.max_clients, count_within<std::uint32_t>(1, UINT32_MAX));
    syntax.option("--max-request", "SIZE", "The largest command or MULTI. Default: 512M.",
                  config_.max_request, parse_size);
    syntax.option("--max-reply", "SIZE", "The largest reply. Default: 512M.", config_.max_reply,
                  parse_size);
    declare_append_timeout(syntax, config_.streams);
    declare_stream_settings(syntax, config_.streams);
    declare_process_options(syntax, config_.streams);
  }

  int run(const Context& context) override {
    catch_stop_signals();
    raise_descriptor_limit();
    config_.streams.location = context.location;
    gateway::serve(config_, [&context](const std::string& address) {
      if (context.json) {
        print(Json().set("listening", address).line());
      } else {
        note("listening on " + address);
      }
    });
    return exit_done;
  }

 private:
  gateway::Config config_;
};

}  // namespace

std::unique_ptr<Verb> make_serve_verb() { return std::make_unique<ServeVerb>(); }

}  // namespace shmctl
