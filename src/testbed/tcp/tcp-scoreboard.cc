// SPDX-License-Identifier: GPL-2.0-only

#include "tcp-scoreboard.h"

#include "ns3/simulator.h"

#include <algorithm>
#include <utility>

namespace ns3
{

namespace
{

// TcpTxBuffer can mark only its first segment as lost, and has no virtual method. An explicit
// instantiation may name private members, so this reaches the few that are needed, and would stop
// compiling if ns-3 changed them.
template <auto SENT, auto LOST_BYTES, auto RESENT_BYTES, auto START, auto IS_LOST>
struct Members
{
    friend const std::list<TcpTxItem*>& GetSent(const TcpTxBuffer& buffer)
    {
        return buffer.*SENT;
    }

    friend uint32_t& GetLostBytes(TcpTxBuffer& buffer)
    {
        return buffer.*LOST_BYTES;
    }

    friend uint32_t& GetResentBytes(TcpTxBuffer& buffer)
    {
        return buffer.*RESENT_BYTES;
    }

    friend SequenceNumber32 GetStart(const TcpTxItem& segment)
    {
        return segment.*START;
    }

    friend bool GetLost(const TcpTxItem& segment)
    {
        return segment.*IS_LOST;
    }

    friend bool& GetLost(TcpTxItem& segment)
    {
        return segment.*IS_LOST;
    }
};

template struct Members<&TcpTxBuffer::m_sentList,
                        &TcpTxBuffer::m_lostOut,
                        &TcpTxBuffer::m_retrans,
                        &TcpTxItem::m_startSeq,
                        &TcpTxItem::m_lost>;

const std::list<TcpTxItem*>& GetSent(const TcpTxBuffer& buffer);
uint32_t& GetLostBytes(TcpTxBuffer& buffer);
uint32_t& GetResentBytes(TcpTxBuffer& buffer);
SequenceNumber32 GetStart(const TcpTxItem& segment);
bool GetLost(const TcpTxItem& segment);
bool& GetLost(TcpTxItem& segment);

std::pair<Time, SequenceNumber32>
GetOrder(const TcpTxItem& segment)
{
    return {segment.GetLastSent(), GetStart(segment)};
}

} // namespace

void
TcpScoreboard::NoteResent(SequenceNumber32 start)
{
    m_resent.insert(start);
}

void
TcpScoreboard::NoteDelivered(const TcpTxItem& segment, Time minRtt, Delivery& delivery)
{
    const Time roundTrip = Now() - segment.GetLastSent();
    const bool wasResent = m_resent.erase(GetStart(segment)) > 0;
    delivery.bytes += segment.GetSeqSize();
    delivery.hasResent |= wasResent;
    if (!wasResent)
    {
        delivery.longest = Max(roundTrip, delivery.longest.value_or(roundTrip));
        delivery.shortest = Min(roundTrip, delivery.shortest.value_or(roundTrip));
    }
    // An answer that comes too soon for the resend is the first copy's.
    if ((!wasResent || roundTrip >= minRtt) && GetOrder(segment) > m_latest)
    {
        m_latest = GetOrder(segment);
        m_roundTrip = roundTrip;
    }
}

std::optional<Time>
TcpScoreboard::MarkOverdue(TcpTxBuffer& buffer, Time reorderingWindow) const
{
    const Time cutoff = Now() - m_roundTrip - reorderingWindow;
    std::optional<Time> next;
    for (TcpTxItem* segment : GetSent(buffer))
    {
        const bool isInFlight =
            !segment->IsSacked() && (!GetLost(*segment) || segment->IsRetrans());
        if (!isInFlight || GetOrder(*segment) >= m_latest)
        {
            continue;
        }
        if (segment->GetLastSent() > cutoff)
        {
            next = Max(next.value_or(Time()), Now() + segment->GetLastSent() - cutoff);
            continue;
        }
        ForgetResend(buffer, *segment);
        GetLostBytes(buffer) += std::exchange(GetLost(*segment), true) ? 0 : segment->GetSeqSize();
    }
    return next;
}

void
TcpScoreboard::ForgetResend(TcpTxBuffer& buffer, TcpTxItem& segment)
{
    GetResentBytes(buffer) -= std::exchange(segment.m_retrans, false) ? segment.GetSeqSize() : 0;
}

void
TcpScoreboard::Acquit(TcpTxBuffer& buffer)
{
    for (TcpTxItem* segment : GetSent(buffer))
    {
        GetLost(*segment) = false;
    }
    GetLostBytes(buffer) = 0;
}

size_t
TcpScoreboard::CountSegments(const TcpTxBuffer& buffer)
{
    return GetSent(buffer).size();
}

SequenceNumber32
TcpScoreboard::GetLastStart(const TcpTxBuffer& buffer)
{
    return GetStart(*GetSent(buffer).back());
}

const TcpTxItem&
TcpScoreboard::Find(const TcpTxBuffer& buffer, SequenceNumber32 byte)
{
    return **std::ranges::find_if(GetSent(buffer), [=](const TcpTxItem* segment) {
        return byte < GetStart(*segment) + segment->GetSeqSize();
    });
}

bool
TcpScoreboard::IsLost(const TcpTxItem& segment)
{
    return GetLost(segment);
}

} // namespace ns3
