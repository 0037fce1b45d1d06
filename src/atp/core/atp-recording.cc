// SPDX-License-Identifier: GPL-2.0-only

#include "atp-recording.h"

#include "atp-bytes.h"
#include "atp-connection.h"
#include "atp-options.h"

#include <algorithm>
#include <utility>

namespace atp
{

namespace
{

void
WriteBytes(std::ostream& out, std::span<const uint8_t> bytes)
{
    out.write(reinterpret_cast<const char*>(bytes.data()), std::ssize(bytes));
}

} // namespace

Recorder::Recorder(std::ostream& out)
    : m_out(out)
{
    m_out << RECORDING_MAGIC;
}

bool
Recorder::Finish()
{
    Write(RecordKind::END, {});
    return static_cast<bool>(m_out.flush());
}

void
Recorder::WriteStart(const Config& config, const Identity& identity)
{
    // The number of a congestion control that was registered is not the same in every program.
    Config fixed = config;
    fixed.congestion = std::min(config.congestion, Congestion::FIXED);
    std::vector<uint8_t> body;
    VisitRecordedSettings(fixed, identity, [&]<typename T>(const T& field) {
        if constexpr (std::is_same_v<T, Time>)
        {
            Append<int64_t>(body, field.count());
        }
        else
        {
            Append(body, field);
        }
    });

    // Whatever those settings do not tell a reader follows by name.
    Config read;
    Identity readIdentity{};
    std::span<const uint8_t> unread = body;
    VisitRecordedSettings(read, readIdentity, [&]<typename T>(T& field) {
        field = Take<T>(unread);
    });
    const auto told = ListOptions(read);
    for (const auto& [name, text] : ListOptions(config))
    {
        if (text != told.at(name))
        {
            std::ranges::copy(name + '=' + text + '\n', std::back_inserter(body));
        }
    }
    Write(RecordKind::START, {}, body);
    m_released = 0;
}

void
Recorder::WriteRead(uint64_t released)
{
    if (std::exchange(m_released, released) != released)
    {
        std::vector<uint8_t> body;
        Append(body, released);
        Write(RecordKind::READ, {}, body);
    }
}

void
Recorder::Write(RecordKind kind,
                Time now,
                std::span<const uint8_t> head,
                std::span<const uint8_t> body)
{
    std::vector<uint8_t> header;
    Append(header, kind);
    Append<int64_t>(header, now.count());
    Append<uint32_t>(header, head.size() + body.size());
    WriteBytes(m_out, header);
    WriteBytes(m_out, head);
    WriteBytes(m_out, body);
}

} // namespace atp
