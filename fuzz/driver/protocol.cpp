#include "fuzz/driver/protocol.h"

#include <sys/socket.h>
#include <unistd.h>

#include <nlohmann/json.hpp>

namespace wavefuzz {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Parameter, name, kind, owner, low, high, multiple, values, words)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Space, parameters)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Symptom, kind, site, message, location, stack)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Inputs, generator, hash, values)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Load, library, black_box, card)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Loaded, architecture, targets)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Open, target, settings)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Opened, op, space, notes)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Run, values, inputs, thorough, execute, capture)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Fuzz, seed, runs, folder, known, shared, first_only, seeds, suspects, singly)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Main, arguments, schedule)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Verdict, values, state, reason, symptoms, fatal, inputs)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Reach, lines)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Note, text)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Failure, status, message)

namespace {

template <size_t Index = 0>
Message alternative(size_t index, const nlohmann::json& body) {
  if constexpr (Index + 1 < std::variant_size_v<Message>) {
    if (index != Index) return alternative<Index + 1>(index, body);
  }
  return body.get<std::variant_alternative_t<Index, Message>>();
}

bool receive_all(int socket, void* to, size_t bytes) {
  for (size_t done = 0; done < bytes;) {
    const ssize_t got = TEMP_FAILURE_RETRY(read(socket, static_cast<char*>(to) + done, bytes - done));
    if (got <= 0) return false;
    done += got;
  }
  return true;
}

}  // namespace

Case with_other_timing(const Space& space, Case values, int turn) {
  if (const auto schedule = space.find("schedule")) values[*schedule] += int64_t{2} * turn;
  return values;
}

// MessagePack, unlike JSON text, carries NaN and strings that are not UTF-8.
std::vector<uint8_t> pack(const Message& message) {
  return std::visit([&](const auto& body) { return nlohmann::json::to_msgpack({message.index(), body}); }, message);
}

Message unpack(std::span<const uint8_t> bytes) {
  const auto json = nlohmann::json::from_msgpack(bytes.begin(), bytes.end());
  return alternative(json.at(0), json.at(1));
}

void send(int socket, const Message& message) {
  std::vector<uint8_t> bytes = pack(message);
  const auto size = std::bit_cast<std::array<uint8_t, 4>>(static_cast<uint32_t>(bytes.size()));
  bytes.insert(bytes.begin(), size.begin(), size.end());
  for (size_t done = 0; done < bytes.size();) {
    const ssize_t sent = TEMP_FAILURE_RETRY(::send(socket, &bytes[done], bytes.size() - done, MSG_NOSIGNAL));
    if (sent < 0) return;
    done += sent;
  }
}

std::optional<Message> receive(int socket) {
  uint32_t size = 0;
  if (!receive_all(socket, &size, sizeof size)) return std::nullopt;
  std::vector<uint8_t> bytes(size);
  return receive_all(socket, bytes.data(), size) ? std::optional(unpack(bytes)) : std::nullopt;
}

}  // namespace wavefuzz
