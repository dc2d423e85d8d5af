#include "mesh/survey.hpp"

#include <skerry/core/dispatch.hpp>

namespace skerry::mesh::detail {

std::unique_ptr<Survey> make_survey(Backend backend, const Communicator& ranks,
                                    const SurveyRequest& request) {
  return with_backend_type(backend, [&](auto tag) {
    return make_survey_on<typename decltype(tag)::type>(ranks, request);
  });
}

}  // namespace skerry::mesh::detail
