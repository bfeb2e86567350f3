#include "transports/http/replicas/proof.hpp"

#include "config/base/text.hpp"
#include "transports/http/routing/route.hpp"

namespace graph_os::http::replicas {
namespace {

constexpr std::string_view proof_binding = "replica";
constexpr size_t longest_nonce = 64;
constexpr duration time_in_transit = std::chrono::milliseconds{200};

bool is_nonce(std::string_view text) {
  return text.size() <= longest_nonce &&
         text.find_first_not_of("0123456789abcdef") == std::string_view::npos;
}

} // namespace

std::string challenge_line(std::string_view process, std::string_view nonce) {
  return fmt::format("{}: {} {}", replica_header, process, nonce);
}

bool proves(const serving::seal& seal, std::string_view proof, std::string_view process,
            std::string_view nonce) {
  return seal.maker(proof, proof_binding) == process && serving::seal::peek(proof) == nonce;
}

void doorkeeper::handle(const exchange_ptr& http) {
  if (is_forwarded(*http)) {
    auto words = split(http->header(replica_header), " ");
    if (closed_ || words.size() != 2 || words[0] != seal_.process() || !is_nonce(words[1]))
      return refuse(*http, misdirected, "the replica that this is meant for does not serve here");
    last_proof_ = system_.now();
    http->add_header(replica_header, seal_.wrap(words[1], proof_binding));
  }
  router_->handle(http);
}

instant doorkeeper::close() {
  closed_ = true;
  return last_proof_.load() + proof_lifetime + time_in_transit;
}

} // namespace graph_os::http::replicas
