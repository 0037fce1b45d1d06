// SPDX-License-Identifier: GPL-2.0-only

// Queueing, discard and scheduling at a switch's output port, against theory.

#include "../atm-test-bed.h"
#include "../atm-test.h"

#include <random>

using namespace ns3;

namespace
{

AtmTestSuite g_suite("atm-port");

using enum AtmDropReason;

constexpr double CELL_NS = 1e9 / OC3_CELL_RATE;

/// Hosts that send to the sink at the line's rate, with frames of unlike lengths.
std::vector<AtmPvc>
Overload(AtmTestBed& bed, uint32_t sources, const AtmContract& contract = {})
{
    std::vector<AtmPvc> pvcs;
    for (uint32_t index = 0; index < sources; ++index)
    {
        pvcs.push_back(bed.Connect(contract));
        Simulator::ScheduleNow(&AtmTestBed::Saturate, pvcs.back().a, 100 - 3 * index);
    }
    return pvcs;
}

uint64_t
CountDamagedFrames(const std::vector<AtmPvc>& pvcs)
{
    uint64_t frames = 0;
    for (const AtmPvc& pvc : pvcs)
    {
        frames += pvc.b.circuit->GetCounters().crcErrors;
    }
    return frames;
}

struct PoissonSource
{
    std::vector<AtmPvc> pvcs;
    std::exponential_distribution<> gapNs;
    std::mt19937_64 random{1};
    Ptr<const Packet> cell{Create<Packet>(40)};

    void Send()
    {
        pvcs[random() % pvcs.size()].a.circuit->Send(cell);
        Simulator::Schedule(NanoSeconds(std::llround(gapNs(random))), &PoissonSource::Send, this);
    }
};

ATM_TEST(PoissonCellsWaitAsInAnMD1Queue)
{
    const double noise = std::sqrt(TRIAL_STRIDE);
    for (const auto& [inputs, load, slots] : {std::tuple{64, .5, 1e6}, {128, .7, 2e6}})
    {
        AtmTestBed bed;
        PoissonSource source{{}, std::exponential_distribution<>(load / CELL_NS)};
        for (int input = 0; input < inputs; ++input)
        {
            source.pvcs.push_back(bed.Connect());
        }
        Simulator::ScheduleNow(&PoissonSource::Send, &source);
        bed.Run(NanoSeconds(slots / TRIAL_STRIDE * CELL_NS));

        const AtmPortStatistics port = bed.GetStatistics();
        const double wait = load / (2 * (1 - load));
        EXPECT_NEAR(port.GetMeanWait().GetNanoSeconds() / CELL_NS / wait, 1, .03 * noise);
        EXPECT_NEAR(port.GetUtilization(Now()), load, .005 * noise);
        EXPECT_NEAR(port.GetMeanOccupancy(Now()) / (load * wait), 1, .03 * noise); // Little's law

        // The receiver's clock agrees: all that varies in a cell's delay is that wait.
        double waited = 0;
        for (const AtmPvc& pvc : source.pvcs)
        {
            const AtmCellCounts cells = bed.Count(pvc);
            waited += (cells.meanDelay - cells.minDelay).GetNanoSeconds() / CELL_NS;
        }
        EXPECT_NEAR(waited / inputs / wait, 1, .03 * noise);
        Simulator::Destroy();
    }
}

ATM_TEST(EarlyDiscardWithRoomDeliversNoDamagedFrame)
{
    for (const std::string scheduler : {"fifo", "wrr"})
    {
        for (bool clp : {false, true})
        {
            AtmTestBed bed({{"Discard", "epd"},
                            {"Buffer", "2000"},
                            {"Threshold", "500"},
                            {"ClpThreshold", "300"},
                            {"Scheduler", scheduler}});
            const auto pvcs = Overload(bed, 15, {.clp = clp});
            bed.Run(MilliSeconds(100));
            const AtmPortStatistics port = bed.GetStatistics();
            EXPECT_EQ(CountDamagedFrames(pvcs), 0);
            EXPECT_EQ(port.cellsWasted, 0);
            EXPECT_EQ(port.GetDropped(BUFFER_FULL), 0);
            EXPECT(port.GetDropped() > 13 * port.cellsSent);
            EXPECT(port.GetUtilization(Now()) > .999);
            Simulator::Destroy();
        }
    }
}

ATM_TEST(EarlyDiscardWithNoRoomFallsBackToPartialDiscard)
{
    AtmTestBed bed({{"Discard", "epd"}, {"Buffer", "500"}, {"Threshold", "490"}});
    const auto pvcs = Overload(bed, 5);
    bed.Run(MilliSeconds(50));
    EXPECT(CountDamagedFrames(pvcs) > 0);
    EXPECT(bed.GetStatistics().GetDropped(PARTIAL_PACKET) > 0);
}

ATM_TEST(WastedCellsAreThoseThatTheReceiverThrowsAway)
{
    std::vector<uint64_t> wasted;
    for (const std::string policy : {"tail", "ppd", "epd"})
    {
        AtmTestBed bed({{"Discard", policy}, {"Buffer", "1000"}, {"Threshold", "600"}});
        const std::vector pvcs{bed.Connect(), bed.Connect(), bed.Connect()};
        uint64_t refusedCells = 0;
        pvcs[0].b.device->TraceConnectWithoutContext(
            "PhyRxDrop",
            Callback<void, Ptr<const Packet>>(
                [&](Ptr<const Packet> pdu) { refusedCells += pdu->GetSize() / 48; }));
        for (uint32_t index = 0; index < pvcs.size(); ++index)
        {
            const auto send = [&, index] {
                pvcs[index].a.circuit->Send(bed.MakeFrame(50 + index));
            };
            for (int frame = 0; frame < 40; ++frame)
            {
                Simulator::ScheduleNow(send);
            }
            Simulator::Schedule(MilliSeconds(20), send); // ends any frame that lost its last cell
        }
        bed.Run(MilliSeconds(30));
        wasted.push_back(bed.GetStatistics().cellsWasted);
        EXPECT_EQ(wasted.back(), refusedCells);
        Simulator::Destroy();
    }
    EXPECT(wasted[0] > wasted[1] && wasted[1] > 0 && wasted[2] == 0);
}

ATM_TEST(FairDiscardSparesACircuitBelowItsShare)
{
    for (const std::string policy : {"epd", "selective", "fba"})
    {
        AtmTestBed bed({{"Discard", policy}, {"Buffer", "2000"}, {"Threshold", "1000"}});
        Overload(bed, 3);
        const AtmPvc modest = bed.Connect(AtmContract::Ubr(OC3_CELL_RATE / 10));
        Simulator::ScheduleNow(&AtmTestBed::Saturate, modest.a, 20);
        bed.Run(MilliSeconds(100));
        const double loss = bed.Count(modest).GetLossRatio();
        EXPECT(policy == "epd" ? loss > .3 : loss == 0);
        Simulator::Destroy();
    }
}

ATM_TEST(LowPriorityCellsGoFirst)
{
    AtmTestBed bed({{"Buffer", "200"}, {"ClpThreshold", "100"}});
    const AtmPvc high = Overload(bed, 1, AtmContract::Ubr(.8 * OC3_CELL_RATE))[0];
    const AtmPvc low = Overload(bed, 1, {.clp = true})[0];
    bed.Run(MilliSeconds(200));
    EXPECT_EQ(bed.Count(high).GetDropped(), 0);
    EXPECT_EQ(bed.Count(low).GetDropped(CLP_THRESHOLD), bed.Count(low).GetDropped());
    EXPECT_NEAR(bed.Count(low).GetLossRatio(), .8, .005);
    EXPECT_EQ(bed.GetStatistics().peakOccupancy, 101);
}

ATM_TEST(BusyCircuitsShareAPortByWeight)
{
    AtmTestBed bed({{"Scheduler", "wrr"}, {"Discard", "selective"}, {"Threshold", "2000"}});
    std::map<uint32_t, AtmPvc> byWeight;
    for (uint32_t weight : {1, 2, 5})
    {
        byWeight[weight] = Overload(bed, 1, {.weight = weight})[0];
    }
    bed.Run(MilliSeconds(100));
    for (const auto& [weight, pvc] : byWeight)
    {
        EXPECT_NEAR(bed.Count(pvc).delivered, .1 * OC3_CELL_RATE * weight / 8, 10);
    }
}

ATM_TEST(EachClassGetsWhatTheHigherOnesLeave)
{
    AtmTestBed bed;
    const std::vector contracts{AtmContract::Cbr(100'000),
                                AtmContract::Vbr(200'000, 80'000, 100),
                                AtmContract::Abr(50'000, 0, 50'000),
                                AtmContract::Ubr()};
    const std::vector rates{100'000., 80'000., 50'000., OC3_CELL_RATE - 230'000};
    std::vector<AtmPvc> pvcs;
    pvcs.reserve(contracts.size());
    for (const AtmContract& contract : contracts)
    {
        pvcs.push_back(Overload(bed, 1, contract)[0]);
    }
    bed.Run(MilliSeconds(500));
    for (size_t index = 0; index < pvcs.size(); ++index)
    {
        const AtmCellCounts cells = bed.Count(pvcs[index]);
        EXPECT_NEAR((cells.delivered + cells.rm.delivered) / .5 / rates[index], 1, .005);
        EXPECT((cells.GetDropped() > 0) == (index == 3));
        EXPECT(cells.AddsUp());
    }
}

ATM_TEST(CbrLosesNothingAndKeepsItsBoundUnderOverload)
{
    for (const std::string policy : {"tail", "ppd", "epd", "selective", "fba"})
    {
        for (const std::string scheduler : {"fifo", "wrr"})
        {
            AtmTestBed bed({{"Discard", policy}, {"Buffer", "50"}, {"Scheduler", scheduler}}, 3);
            std::vector<AtmPvc> pvcs;
            for (double rate : {4717., 30'000., 100'000., 170'000.})
            {
                pvcs.push_back(Overload(bed, 1, AtmContract::Cbr(rate))[0]);
            }
            const AtmPvc flood = Overload(bed, 8)[0];
            for (const Ptr<NetDevice>& host : {Ptr<NetDevice>(pvcs[0].a.device), bed.AddHost(1)})
            {
                Simulator::ScheduleNow(&AtmTestBed::Saturate, bed.Connect({}, host).a, 192);
            }
            bed.Run(MilliSeconds(30));

            // On each of four links a cell time and 5 us, and at each switch the wait for a slot.
            // Where the four circuits meet, a cell may wait for one of each of the others.
            const double least = 3 * 3 * CELL_NS + CELL_NS + 5000;
            for (const AtmPvc& pvc : pvcs)
            {
                const AtmCellCounts cells = bed.Count(pvc);
                EXPECT_NEAR(cells.sent, .03 * pvc.a.circuit->GetContract().peakCellRate, 1);
                EXPECT_EQ(cells.GetDropped(), 0);
                EXPECT(cells.minDelay.GetNanoSeconds() >= least);
                EXPECT(cells.maxDelay.GetNanoSeconds() <= least + 3 * CELL_NS + 1);
            }
            EXPECT(bed.Count(flood).GetLossRatio() > .9);
            Simulator::Destroy();
        }
    }
}

} // namespace
