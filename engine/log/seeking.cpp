#include "engine/log/seeking.h"

#include "engine/log/series_list.h"

namespace shmstream::engine {

Tail resolve(Session& session, From from) {
  if (!from.skip) return session.tail();
  return {*from.skip == Id::max() ? session.tail().position
                                  : session.locate(from.skip->next()).position,
          *from.skip};
}

Position pass_hidden(Session& session, const Entry& entry, Id skip) {
  const Position next = resolve(session, From::after(skip)).position;
  if (next <= Access::position(entry)) session.region().damaged("its IDs do not rise");
  return next;
}

}  // namespace shmstream::engine
