#include "actors/catalog/index/ranker.hpp"

#include <algorithm>
#include <cmath>

namespace graph_os::ranking {
namespace {

/// A server repeats its subject in every tool, so a term's rarity is mostly counted in servers.
constexpr float server_rarity_share = 0.8F;
constexpr float rarity_exponent = 1.2F;

constexpr float sibling_weight = 0.5F;
constexpr float usual_server_size = 8;
constexpr float whole_name_bonus = 0.7F;

/// Servers tend to list their main tools first.
constexpr float position_exponent = -0.06F;
constexpr uint32_t last_position = 32;

/// How much of its worth a term loses with each pick that answers it, and at most.
constexpr float answered_step = 0.1F;
constexpr float answered_most = 0.5F;

/// What each further pick from one server is multiplied by, after its first two.
constexpr float crowding = 0.85F;

/// A clause's best tool is offered the first pick's score, times this, times its fit to the clause.
constexpr float intent_weight = 1.6F;

/// A pick that does this well on a clause, against the clause's best tool, has answered it.
constexpr float intent_answered = 0.6F;

/// A cosine similarity this far above the mean is a match in itself.
constexpr float convincing_lead = 0.15F;

constexpr size_t spare_candidates = 32;

float inverse_frequency(size_t with_term, size_t all) {
  return std::log1p((static_cast<float>(all - with_term) + 0.5F) /
                    (static_cast<float>(with_term) + 0.5F));
}

float strength_of(const posting& found) {
  return static_cast<float>(found.strength) * (1.0F / 65535);
}

class ranker {
public:
  ranker(const query& wanted, const index_view& index)
      : query_{wanted},
        index_{index},
        scores_(index.tool_numbers()),
        sibling_scores_(index.server_numbers()) {}

  findings run(const search_request& request) {
    for (const auto& term : query_.terms)
      score_term(term);
    if (!request.similarity.empty())
      blend(request.similarity);
    lift_named_tools();
    find_intents();
    gather_candidates(request.count + spare_candidates);
    note_shares();
    findings found;
    while (found.hits.size() < request.count && !candidates_.empty()) {
      auto best = take_best(found.hits);
      if (found.hits.empty())
        found.convincing = named_ || similar_ || is_convincing(best);
      auto server = index_.server_of(best.tool);
      found.hits.push_back({server, best.tool - index_.first_tool(server), best.score});
      make_room_after(best);
    }
    return found;
  }

private:
  struct scored_term {
    /// Its postings, in `postings_`.
    size_t first;
    size_t end;
    float worth;

    /// The share of its worth that the picks so far have used up.
    float answered = 0;
  };

  /// One clause of a request that has several, and the tool that suits it best.
  struct intent {
    uint8_t clause = 0;
    uint32_t tool = 0;
    float score = 0;

    /// `score` as a share of what the clause's terms are worth.
    float fit = 0;
  };

  struct candidate {
    uint32_t tool;
    float score;
    float factor = 1;
    uint32_t siblings_picked = 0;

    /// Where its row in `shares_` starts.
    size_t row = 0;
  };

  static bool better(const candidate& a, const candidate& b) {
    return a.score != b.score ? a.score > b.score : a.tool < b.tool;
  }

  void score_term(const query_term& term) {
    auto first = postings_.size();
    index_.collect(term.text, postings_);
    auto found = std::span{postings_}.subspan(first);
    by_server_.clear();
    for (const auto& one : found) {
      auto server = index_.server_of(one.tool);
      if (by_server_.empty() || by_server_.back().first != server)
        by_server_.emplace_back(server, 0);
      by_server_.back().second += strength_of(one);
    }
    auto rarity =
        std::lerp(inverse_frequency(found.size(), index_.tool_count()),
                  inverse_frequency(by_server_.size(), index_.server_count()), server_rarity_share);
    auto worth = term.weight * std::pow(rarity, rarity_exponent);
    for (const auto& one : found)
      scores_[one.tool] += worth * strength_of(one);
    for (auto [server, sum] : by_server_) {
      auto size = static_cast<float>(index_.size_of(server)) / usual_server_size;
      sibling_scores_[server] += sibling_weight * worth * sum / (sum + 0.2F + size);
    }
    terms_.push_back({first, postings_.size(), worth});
  }

  float top_score() const {
    return std::max(1.0F, scores_.empty() ? 0 : *std::max_element(scores_.begin(), scores_.end()));
  }

  /// Models differ in the range of their similarities, so only the lead over the mean counts. The
  /// most similar tool gains as much as the best lexical match has.
  void blend(std::span<const float> similarity) {
    auto counts = [&](uint32_t tool) { return index_.sees(tool) && !std::isnan(similarity[tool]); };
    float sum = 0, count = 0, highest = -1;
    for (uint32_t tool = 0; tool < scores_.size(); ++tool) {
      if (counts(tool)) {
        sum += similarity[tool];
        highest = std::max(highest, similarity[tool]);
        ++count;
      }
    }
    auto mean = sum / std::max(count, 1.0F);
    similar_ = count > 0 && highest - mean >= convincing_lead;
    auto scale = top_score() / std::max(highest - mean, 1e-6F);
    for (uint32_t tool = 0; tool < scores_.size(); ++tool)
      if (counts(tool))
        scores_[tool] += scale * std::max(similarity[tool] - mean, 0.0F);
  }

  void lift_named_tools() {
    std::vector<posting> named;
    for (const auto& name : query_.names)
      index_.collect(name, named);
    named_ = !named.empty();
    if (!named_)
      return;
    // More than siblings and bonuses can make up.
    auto lift =
        4 * (top_score() + *std::max_element(sibling_scores_.begin(), sibling_scores_.end()));
    for (const auto& one : named)
      if (scores_[one.tool] < lift)
        scores_[one.tool] += lift;
  }

  void find_intents() {
    unsigned clauses = 0;
    for (const auto& term : query_.terms)
      clauses |= term.clauses;
    std::vector<float> scores;
    for (unsigned clause = 1; clauses > 1 && clause <= clauses; clause <<= 1) {
      scores.assign(scores_.size(), 0);
      intent best{static_cast<uint8_t>(clause)};
      float worth = 0;
      for (size_t i = 0; i < terms_.size(); ++i) {
        if ((query_.terms[i].clauses & clause) == 0)
          continue;
        worth += terms_[i].worth;
        for (const auto& one : postings_of(terms_[i]))
          if (auto sum = scores[one.tool] += terms_[i].worth * strength_of(one); sum > best.score)
            best = {best.clause, one.tool, sum};
      }
      best.fit = best.score / std::max(worth, 1e-6F);
      if (best.score > 0)
        intents_.push_back(best);
    }
  }

  std::span<const posting> postings_of(const scored_term& term) const {
    return {postings_.data() + term.first, term.end - term.first};
  }

  /// Keeps the best `count` tools, and the best for each intent.
  void gather_candidates(size_t count) {
    float floor = 0;
    auto keep_best = [&] {
      if (candidates_.size() < count)
        return;
      auto last = candidates_.begin() + static_cast<ptrdiff_t>(count) - 1;
      std::nth_element(candidates_.begin(), last, candidates_.end(), better);
      floor = last->score;
      candidates_.resize(count);
    };
    for (uint32_t tool = 0; tool < scores_.size(); ++tool) {
      auto score = scores_[tool] + sibling_scores_[index_.server_of(tool)];
      if (score <= floor || scores_[tool] == 0)
        continue;
      candidates_.push_back({tool, score});
      if (candidates_.size() == 2 * count)
        keep_best();
    }
    keep_best();
    for (const auto& wish : intents_)
      if (std::none_of(candidates_.begin(), candidates_.end(),
                       [&](const candidate& known) { return known.tool == wish.tool; }))
        candidates_.push_back({wish.tool, scores_[wish.tool]});
  }

  /// Notes what each term gave each candidate.
  void note_shares() {
    std::vector<uint16_t> slots(scores_.size());
    for (size_t i = 0; i < candidates_.size(); ++i) {
      slots[candidates_[i].tool] = i + 1;
      candidates_[i].row = i * terms_.size();
    }
    shares_.resize(candidates_.size() * terms_.size());
    for (size_t i = 0; i < terms_.size(); ++i) {
      for (const auto& one : postings_of(terms_[i])) {
        if (slots[one.tool] == 0)
          continue;
        auto& owner = candidates_[slots[one.tool] - 1];
        shares_[owner.row + i] = terms_[i].worth * strength_of(one);
        owner.factor += whole_name_bonus * static_cast<float>(one.name_share) / 255;
      }
    }
    for (auto& one : candidates_)
      one.factor *= std::pow(static_cast<float>(1 + index_.listed_before(one.tool, last_position)),
                             position_exponent);
  }

  candidate take_best(const std::vector<hit>& earlier) {
    candidate best{.tool = UINT32_MAX, .score = -1};
    for (auto next : candidates_) {
      float repeated = 0;
      for (size_t i = 0; i < terms_.size(); ++i)
        repeated += terms_[i].answered * shares_[next.row + i];
      next.score *= next.factor * (1 - repeated / scores_[next.tool]);
      for (const auto& wish : intents_)
        if (wish.tool == next.tool && !earlier.empty())
          next.score = std::min(earlier.back().score,
                                std::max(next.score, intent_weight * wish.fit * earlier[0].score));
      if (better(next, best))
        best = next;
    }
    std::erase_if(candidates_, [&](const candidate& other) { return other.tool == best.tool; });
    return best;
  }

  /// Lowers what would only repeat `picked`: its terms, its intents and its server.
  void make_room_after(const candidate& picked) {
    for (size_t i = 0; i < terms_.size(); ++i)
      if (shares_[picked.row + i] > 0)
        terms_[i].answered = std::min(terms_[i].answered + answered_step, answered_most);
    std::erase_if(intents_, [&](const intent& wish) {
      float score = 0;
      for (size_t i = 0; i < terms_.size(); ++i)
        score += (query_.terms[i].clauses & wish.clause) != 0 ? shares_[picked.row + i] : 0;
      return score >= intent_answered * wish.score;
    });
    for (auto& other : candidates_)
      if (index_.server_of(other.tool) == index_.server_of(picked.tool) &&
          ++other.siblings_picked >= 2)
        other.factor *= crowding;
  }

  /// One word in common, out of three or more, is what any large fleet gives by chance.
  bool is_convincing(const candidate& best) const {
    size_t stated = 0, matched = 0;
    for (size_t i = 0; i < terms_.size(); ++i) {
      stated += query_.terms[i].stated ? 1 : 0;
      matched += query_.terms[i].stated && shares_[best.row + i] > 0 ? 1 : 0;
    }
    return matched >= 2 || (matched == 1 && stated <= 2);
  }

  const query& query_;
  const index_view& index_;
  std::vector<float> scores_;
  std::vector<float> sibling_scores_;
  std::vector<posting> postings_;
  std::vector<std::pair<uint32_t, float>> by_server_;
  std::vector<scored_term> terms_;
  std::vector<intent> intents_;
  std::vector<candidate> candidates_;

  /// A row for each candidate, with what each term adds to its score.
  std::vector<float> shares_;
  bool named_ = false;
  bool similar_ = false;
};

} // namespace

findings rank(const query& wanted, const index_view& index, const search_request& request) {
  return ranker{wanted, index}.run(request);
}

} // namespace graph_os::ranking
