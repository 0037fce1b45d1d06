// SPDX-License-Identifier: GPL-2.0-only

#include "mended-tcp-socket.h"

#include "ns3/simulator.h"
#include "ns3/tcp-congestion-ops.h"
#include "ns3/tcp-header.h"
#include "ns3/tcp-option-sack.h"
#include "ns3/tcp-option-ts.h"
#include "ns3/tcp-rate-ops.h"

#include <utility>

// What an ACK does: it delivers, shows losses, and moves the window.
namespace ns3
{

namespace
{

constexpr uint32_t DUPLICATES_FOR_LOSS = 3;

/// The most that a scaled window can use. Some congestion controls would grow until they overflow.
constexpr uint32_t MAX_WINDOW = 1 << 30;

} // namespace

void
MendedTcpSocket::ReceivedAck(Ptr<Packet> packet, const TcpHeader& header)
{
    const SequenceNumber32 ack = header.GetAckNumber();
    const SequenceNumber32 head = m_txBuffer->HeadSequence();
    const bool isOfFin = m_state != ESTABLISHED && ack == m_tcb->m_highTxMark + SequenceNumber32(1);
    // RFC 5681, section 2: an ACK that only changes the window is no duplicate.
    const bool isSameWindow =
        std::exchange(m_peerWindow, header.GetWindowSize()) == header.GetWindowSize();
    const bool isDuplicate = ack == head && packet->GetSize() == 0 && isSameWindow;
    SettleProbe(ack, isDuplicate);
    if (ack >= head && (ack <= m_tcb->m_highTxMark || isOfFin) &&
        TcpScoreboard::CountSegments(*m_txBuffer) > 0)
    {
        const uint32_t priorInFlight = BytesInFlight();
        const uint32_t acked = ack - head;
        const Delivery delivery = TakeAck(header);
        const uint32_t delivered =
            m_sackEnabled ? delivery.bytes : CountDuplicates(acked, isDuplicate);
        m_tcb->m_lastAckedSeq = ack;
        m_tcb->m_lastAckedSackedBytes = delivered;
        EndEpisodes(ack, acked, delivery);

        const uint32_t before = m_txBuffer->BytesInFlight();
        DetectLosses(acked);
        AdjustWindow(delivered,
                     SafeSubtraction(before, m_txBuffer->BytesInFlight()),
                     priorInFlight);
        if (acked > 0)
        {
            // RFC 6298, section 5.3: for every such ACK. In recovery, ns-3 does it for the first.
            m_timerStart = m_probeStart = Now();
            NewAck(ack, false);
        }
    }
    if (isOfFin)
    {
        m_retxEvent.Cancel();
    }
    if (packet->GetSize() > 0)
    {
        ReceivedData(packet, header);
    }
    SendMore();
    if (m_isClosing && m_txBuffer->Size() == 0)
    {
        m_isClosing = false;
        Simulator::ScheduleNow(&MendedTcpSocket::Close, Ptr(this));
    }
}

/// Bring the send buffer and the round trip up to date.
MendedTcpSocket::Delivery
MendedTcpSocket::TakeAck(const TcpHeader& header)
{
    Delivery delivery;
    const auto note = [&](TcpTxItem* segment) {
        if (segment->GetRateInformation().m_deliveredTime != Time::Max()) // or it was noted before
        {
            m_scoreboard.NoteDelivered(*segment, m_tcb->m_minRtt, delivery);
            m_rateOps->SkbDelivered(segment);
        }
    };
    const SequenceNumber32 ack = header.GetAckNumber();
    const bool isAdvance = ack > m_txBuffer->HeadSequence();
    m_txBuffer->DiscardUpTo(ack, Callback<void, TcpTxItem*>(note));
    if (delivery.hasResent) // the others may have waited behind the gap
    {
        delivery.longest = delivery.shortest = std::nullopt;
    }
    if (m_sackEnabled && header.HasOption(TcpOption::SACK) &&
        m_txBuffer->HeadSequence() < m_tcb->m_highTxMark)
    {
        // RFC 2883: a block may report a duplicate, below the ACK. ns-3 would abort on that.
        auto blocks =
            DynamicCast<const TcpOptionSack>(header.GetOption(TcpOption::SACK))->GetSackList();
        blocks.remove_if([=](const auto& block) { return block.first <= ack; });
        m_txBuffer->SetDupAckThresh(m_fastRetransmit && !m_rack ? DUPLICATES_FOR_LOSS : UINT32_MAX);
        m_txBuffer->Update(blocks, Callback<void, TcpTxItem*>([&](TcpTxItem* segment) {
                               note(segment);
                               TcpScoreboard::ForgetResend(*m_txBuffer, *segment);
                           }));
    }
    if (delivery.longest)
    {
        TakeRoundTrip(*delivery.longest, *delivery.shortest);
    }
    else if (isAdvance && m_timestampEnabled && header.HasOption(TcpOption::TS))
    {
        // RFC 7323, section 4. Only as a last resort, since its clock ticks in milliseconds.
        const auto stamp = DynamicCast<const TcpOptionTS>(header.GetOption(TcpOption::TS));
        const Time sample = TcpOptionTS::ElapsedTimeFromTsValue(stamp->GetEcho()) + MilliSeconds(1);
        // After a lost ACK, ns-3 echoes a stamp from before the resend, with all the timeouts in
        // it.
        if (sample <= Now() - m_timerStart + MilliSeconds(2))
        {
            TakeRoundTrip(sample, sample);
        }
    }
    return delivery;
}

/// Without SACK, each duplicate ACK stands for a segment. Returns the bytes newly delivered.
uint32_t
MendedTcpSocket::CountDuplicates(uint32_t acked, bool isDuplicate)
{
    const uint32_t segment = m_tcb->m_segmentSize;
    const uint32_t before = m_duplicates;
    const bool isHeeded = m_fastRetransmit && m_tcb->m_congState != TcpSocketState::CA_LOSS;
    const uint32_t counted = std::min(before, SafeSubtraction((acked + segment - 1) / segment, 1));
    const uint32_t most = SafeSubtraction(TcpScoreboard::CountSegments(*m_txBuffer), 1);
    m_duplicates = std::min(before - counted + (isDuplicate && isHeeded), most);
    m_duplicates =
        acked > 0 && m_tcb->m_congState != TcpSocketState::CA_RECOVERY ? 0 : m_duplicates;
    return m_duplicates > before ? segment : acked - counted * segment;
}

/// RFC 8985, section 7.4: with no sign of a second copy, the probe repaired a loss.
void
MendedTcpSocket::SettleProbe(SequenceNumber32 ack, bool isDuplicate)
{
    if (m_probeEnd &&
        (ack > *m_probeEnd || (ack == *m_probeEnd && (isDuplicate || !m_probeWasResend))))
    {
        if (m_probeWasResend && ack > *m_probeEnd && !m_congestionControl->HasCongControl())
        {
            m_tcb->m_ssThresh = m_congestionControl->GetSsThresh(m_tcb, m_tcb->m_cWnd);
            m_tcb->m_cWnd = std::min(m_tcb->m_cWnd.Get(), m_tcb->m_ssThresh.Get());
        }
        m_probeEnd.reset();
    }
}

/// The ACK may settle a doubted timeout or a recovery.
void
MendedTcpSocket::EndEpisodes(SequenceNumber32 ack, uint32_t acked, const Delivery& delivery)
{
    const State state = m_tcb->m_congState;
    if (m_doubt != Doubt::NONE)
    {
        JudgeTimeout(acked > 0, delivery);
    }
    if (state >= TcpSocketState::CA_RECOVERY && state == m_tcb->m_congState && ack >= m_recover)
    {
        // For BBR, the threshold means nothing. ns-3 would make it the window, even if infinite.
        if (state == TcpSocketState::CA_RECOVERY && !m_congestionControl->HasCongControl())
        {
            m_tcb->m_cWnd = m_tcb->m_ssThresh.Get();
        }
        m_duplicates = 0;
        m_congestionControl->CwndEvent(m_tcb, TcpSocketState::CA_EVENT_COMPLETE_CWR);
        SetState(TcpSocketState::CA_OPEN);
    }
}

void
MendedTcpSocket::DetectLosses(uint32_t acked)
{
    const State state = m_tcb->m_congState;
    const bool isRecovering = state >= TcpSocketState::CA_RECOVERY;
    const uint32_t sacked = m_txBuffer->GetSacked();
    m_overdueTime.reset();
    if (UsesRack() && (isRecovering || sacked > 0) && m_doubt == Doubt::NONE)
    {
        // RFC 8985, section 6.2, step 4. A circuit never reorders, so the window never widens.
        const bool isSure = isRecovering || sacked >= DUPLICATES_FOR_LOSS * m_tcb->m_segmentSize ||
                            m_tcb->m_minRtt == Time::Max();
        m_overdueTime =
            m_scoreboard.MarkOverdue(*m_txBuffer, isSure ? Time() : m_tcb->m_minRtt / 4);
    }
    else if (!m_sackEnabled)
    {
        // RFC 6582, section 3.2: steps 2 and 5. Duplicates from a timeout's resends do not count.
        const bool isNew = !m_recoverActive || m_txBuffer->HeadSequence() > m_recover;
        if (isRecovering ? state == TcpSocketState::CA_RECOVERY && acked > 0
                         : m_duplicates >= DUPLICATES_FOR_LOSS && isNew)
        {
            m_txBuffer->MarkHeadAsLost();
            m_recoverySent = 0;
            m_recoveryDelivered = 0;
        }
        m_recoverActive &= !isNew;
    }
    if (!isRecovering && m_txBuffer->GetLost() > 0)
    {
        StartRecovery();
    }
    else if (!isRecovering)
    {
        SetState(sacked + m_duplicates > 0 ? TcpSocketState::CA_DISORDER : TcpSocketState::CA_OPEN);
    }
}

void
MendedTcpSocket::StartRecovery()
{
    m_recover = m_tcb->m_highTxMark;
    m_recoveryFlight = UnAckDataCount();
    m_recoveryDelivered = m_recoverySent = 0;
    m_probeEnd.reset();
    BytesInFlight();
    SetState(TcpSocketState::CA_RECOVERY);
    m_tcb->m_ssThresh =
        m_congestionControl->GetSsThresh(m_tcb, std::min(m_recoveryFlight, m_tcb->m_cWnd.Get()));
}

void
MendedTcpSocket::AdjustWindow(uint32_t delivered, uint32_t lost, uint32_t priorInFlight)
{
    m_bytesAckedNotProcessed += delivered;
    const uint32_t segments = m_bytesAckedNotProcessed / m_tcb->m_segmentSize;
    m_bytesAckedNotProcessed %= m_tcb->m_segmentSize;
    BytesInFlight();
    if (segments > 0 && m_tcb->m_lastRtt.Get().IsStrictlyPositive())
    {
        m_congestionControl->PktsAcked(m_tcb, segments, m_tcb->m_lastRtt);
    }
    if (m_congestionControl->HasCongControl())
    {
        // ns-3 would count a loss again when it is repaired, and keep a sample for the next ACK.
        const auto& sample =
            m_rateOps->GenerateSample(delivered, lost, false, priorInFlight, m_tcb->m_minRtt);
        m_congestionControl->CongControl(m_tcb, m_rateOps->GetConnectionRate(), sample);
        const_cast<TcpRateOps::TcpRateSample&>(sample) = {};
        m_tcb->m_pacingRate = std::max(m_tcb->m_pacingRate.Get(), DataRate(m_tcb->m_segmentSize));
    }
    else if (m_tcb->m_congState == TcpSocketState::CA_RECOVERY)
    {
        ReduceWindow(delivered);
    }
    else if (segments > 0 && m_doubt == Doubt::NONE)
    {
        m_congestionControl->IncreaseWindow(m_tcb, segments);
    }
    m_tcb->m_cWnd = std::clamp(m_tcb->m_cWnd.Get(), m_tcb->m_segmentSize, MAX_WINDOW);
}

/// RFC 6937, section 3. ns-3's own overflows above 64 KiB, and with SACK counts a segment twice.
void
MendedTcpSocket::ReduceWindow(uint32_t delivered)
{
    const int64_t segment = m_tcb->m_segmentSize;
    const int64_t inFlight = BytesInFlight();
    const int64_t target = m_tcb->m_ssThresh;
    const auto sent = static_cast<int64_t>(m_recoverySent);
    const auto total = static_cast<int64_t>(m_recoveryDelivered += delivered);
    const int64_t allowed =
        inFlight > target
            ? total * target / m_recoveryFlight - sent
            : std::min(target - inFlight, std::max<int64_t>(total - sent, delivered) + segment);
    m_tcb->m_cWnd = inFlight + std::max(allowed, sent == 0 ? segment : 0);
}

void
MendedTcpSocket::SetState(State state)
{
    if (state != m_tcb->m_congState)
    {
        m_congestionControl->CongestionStateSet(m_tcb, state);
        m_tcb->m_congState = state;
        // RFC 9293, section 3.7.4, is for new data. ns-3 would hold back a short resend for good.
        m_noDelay = m_wantsNoDelay || state >= TcpSocketState::CA_RECOVERY;
    }
}

bool
MendedTcpSocket::UsesRack() const
{
    return m_rack && m_sackEnabled && m_fastRetransmit;
}

} // namespace ns3
