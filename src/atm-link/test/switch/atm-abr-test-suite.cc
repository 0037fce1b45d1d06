// SPDX-License-Identifier: GPL-2.0-only

// ABR: the RM cell, the end system's rules one by one, and the closed loop against max-min shares.

#include "../atm-test-bed.h"
#include "../atm-test.h"

#include "ns3/atm-crc10.h"

using namespace ns3;

namespace
{

AtmTestSuite g_suite("atm-abr");

ATM_TEST(Crc10MatchesItsCheckValue)
{
    const std::array<uint8_t, 9> digits{'1', '2', '3', '4', '5', '6', '7', '8', '9'};
    EXPECT_EQ(AtmCrc10(digits), 0x199);
}

ATM_TEST(RatesAreRoundedDownToNineBits)
{
    EXPECT_EQ(AtmEncodeRate(.99), 0);
    EXPECT_EQ(AtmEncodeRate(1), 0x4000);
    EXPECT_EQ(AtmEncodeRate(353'207), 0x4000 | 18 << 9 | 177); // 2^18 x (1 + 177.86 / 512)
    EXPECT_EQ(AtmDecodeRate(AtmEncodeRate(1e12)), 4'290'772'992);
    EXPECT_EQ(AtmDecodeRate(0x3FFF), 0);
    for (uint16_t bits = 0x4000; bits < 0x8000; ++bits)
    {
        EXPECT_EQ(AtmEncodeRate(AtmDecodeRate(bits) * 1.0009), bits);
    }
}

ATM_TEST(AnRmCellHasItsFieldsInPlaceAndNoBitErrorPasses)
{
    const AtmRmCell cell{.backward = true,
                         .congestion = true,
                         .explicitRate = 1024,
                         .currentRate = 3,
                         .minimumRate = 0};
    AtmRmCell::Bytes bytes = cell.Serialize();
    const std::array<uint8_t, 8> start{1, 0xA0, 0x54, 0, 0x43, 0, 0, 0};
    EXPECT(std::ranges::equal(std::span(bytes).first(8), start));
    EXPECT_EQ(AtmCrc10(bytes), 0); // a message and its CRC divide evenly
    EXPECT(AtmRmCell::Deserialize(bytes) == cell);
    for (uint32_t bit = 0; bit < bytes.size() * 8; ++bit)
    {
        AtmFlipBit(bytes, bit);
        EXPECT(!AtmRmCell::Deserialize(bytes));
        AtmFlipBit(bytes, bit);
    }
}

/// An end system that sends each cell as soon as it may.
struct End
{
    explicit End(const AtmAbrParameters& parameters = {}, double minimum = 100)
        : rules({.service = AtmService::ABR,
                 .peakCellRate = 16'000,
                 .minimumCellRate = minimum,
                 .initialCellRate = 1000,
                 .abr = parameters},
                OC3_CELL_RATE)
    {
    }

    /// A letter for each cell: Forward, Backward or Data, in lower case if out of rate.
    std::string Send(int cells, bool hasData = true)
    {
        std::string letters;
        for (; cells > 0 && rules.GetEarliest(hasData) != ATM_NEVER; --cells)
        {
            now = std::max(now, rules.GetEarliest(hasData));
            const auto [rm, outOfRate] = rules.Choose(now, now, hasData);
            last = rm.value_or(last);
            letters += !rm ? 'D' : (outOfRate ? "fb" : "FB")[rm->backward];
        }
        return letters;
    }

    double Answer(AtmRmCell cell)
    {
        cell.backward = true;
        rules.Receive(cell, false);
        return rules.GetAllowedRate();
    }

    AtmAbrEndSystem rules;
    AtmTick now{0};
    AtmRmCell last;
};

ATM_TEST(ASourceStartsWithAnRmCellAndSendsOneInNrm)
{
    End end({.nrm = 4});
    EXPECT_EQ(end.Send(9, false), "");
    EXPECT_EQ(end.Send(9), "FDDDFDDDF");
    EXPECT_EQ(end.now, AtmToTicks(MilliSeconds(8)));
    EXPECT(
        (end.last == AtmRmCell{.explicitRate = 16'000, .currentRate = 1000, .minimumRate = 100}));
}

ATM_TEST(ASlowSourceSendsAnRmCellEachTrmButAfterMrmOthers)
{
    EXPECT_EQ(End({.trm = MilliSeconds(5)}).Send(11), "FDDDDFDDDDF");
    EXPECT_EQ(End({.trm = MilliSeconds(1)}).Send(7), "FDDFDDF");
}

ATM_TEST(FeedbackMovesTheRateBetweenMcrAndPcr)
{
    End end({.rif = .5, .rdf = .25});
    EXPECT_EQ(end.Answer({.explicitRate = 1e6}), 9000);
    EXPECT_EQ(end.Answer({.noIncrease = true, .explicitRate = 1e6}), 9000);
    EXPECT_EQ(end.Answer({.explicitRate = 1e6}), 16'000);
    EXPECT_EQ(end.Answer({.congestion = true, .explicitRate = 1e6}), 12'000);
    EXPECT_EQ(end.Answer({.explicitRate = 5000}), 5000);
    EXPECT_EQ(end.Answer({.explicitRate = 0}), 100);
}

ATM_TEST(APauseLongerThanAdtfCostsTheRate)
{
    for (const auto& [pause, rate] : {std::pair{499, 2000}, {501, 1000}})
    {
        End end;
        end.Send(32);
        end.Answer({.explicitRate = 1e6});
        end.now = AtmToTicks(MilliSeconds(pause));
        EXPECT_EQ(end.Send(1), "F");
        EXPECT_EQ(end.last.currentRate, rate);
    }
}

ATM_TEST(UnansweredRmCellsCutTheRate)
{
    End end({.nrm = 4, .cdf = .5, .tbe = 7}); // CRM is 2
    for (double rate : {1000, 1000, 500, 250})
    {
        end.Send(4);
        EXPECT_EQ(end.last.currentRate, rate);
    }
    end.Answer({.fromSwitch = true, .noIncrease = true, .explicitRate = 1e6});
    end.Send(4);
    EXPECT_EQ(end.last.currentRate, 125);
    end.Answer({.noIncrease = true, .explicitRate = 1e6});
    end.Send(4);
    EXPECT_EQ(end.last.currentRate, 125);
}

ATM_TEST(ADestinationTurnsCellsRoundWithItsEfciState)
{
    End end({.nrm = 6});
    end.rules.Receive({.explicitRate = 7, .currentRate = 5}, true);
    EXPECT_EQ(end.Send(3), "FBD");
    EXPECT((end.last ==
            AtmRmCell{.backward = true, .congestion = true, .explicitRate = 7, .currentRate = 5}));

    // A second waits for the next forward cell, unless there is no data.
    end.rules.Receive({}, false);
    EXPECT_EQ(end.Send(5), "DDDFB");
    EXPECT(!end.last.congestion);
    end.rules.Receive({}, false);
    EXPECT_EQ(end.Send(5, false), "B");
}

ATM_TEST(ASourceWithNoRateKeepsTheLoopOutOfRate)
{
    End end({}, 0);
    end.Send(2);
    end.Answer({.explicitRate = 0});
    end.rules.Receive({}, false);
    EXPECT_EQ(end.Send(4), "bfff");
    EXPECT_EQ(end.now, AtmToTicks(MilliSeconds(300)));
    end.Answer({.explicitRate = 500});
    EXPECT_EQ(end.Send(3), "DFD");
}

struct Flow
{
    uint32_t from;
    uint32_t to;
    double share; //!< of the line, worked out by hand
    AtmContract contract{AtmContract::Abr()};
};

/// The largest relative miss of any share, over the second half of the run. One if a cell is lost.
double
FindWorstMiss(AtmTestBed& bed, const std::vector<Flow>& flows, Time length = MilliSeconds(300))
{
    std::vector<AtmPvc> pvcs;
    for (const Flow& flow : flows)
    {
        const Ptr<NetDevice> from = bed.AddHost(flow.from);
        pvcs.push_back(bed.Connect(flow.contract, from, bed.AddHost(flow.to)));
        Simulator::Schedule(MilliSeconds(pvcs.size()), &AtmTestBed::Saturate, pvcs.back().a, 192);
    }
    bed.Run(length / 2);
    std::vector<AtmCellCounts> halfway;
    std::ranges::transform(pvcs, std::back_inserter(halfway), &AtmTestBed::Count);
    bed.Run(length / 2);

    double worst = 0;
    for (size_t index = 0; index < flows.size(); ++index)
    {
        const AtmCellCounts cells = bed.Count(pvcs[index]);
        const uint64_t arrived = cells.delivered + cells.rm.delivered - halfway[index].delivered -
                                 halfway[index].rm.delivered;
        const double share = arrived / (length / 2).GetSeconds() / OC3_CELL_RATE;
        const bool lossless = cells.GetDropped() + cells.rm.dropped == 0 && cells.AddsUp();
        worst = std::max(worst, lossless ? std::abs(share / flows[index].share - 1) : 1);
    }
    Simulator::Destroy();
    return worst;
}

/// The second trunk holds four flows to a quarter each, which leaves more of the first.
std::vector<Flow>
MakeParkingLot()
{
    return {{0, 2, .25}, {0, 1, .375}, {0, 1, .375}, {1, 2, .25}, {1, 2, .25}, {1, 2, .25}};
}

ATM_TEST(EricaFindsTheMaxMinSharesOfAParkingLot)
{
    AtmTestBed local({{"Buffer", "1000"}}, 3);
    EXPECT(FindWorstMiss(local, MakeParkingLot()) < .02);
    AtmTestBed wide({}, 3, MilliSeconds(5));
    EXPECT(FindWorstMiss(wide, MakeParkingLot(), MilliSeconds(600)) < .02);
}

ATM_TEST(EricaSharesWhatCbrPeaksAndMinimumRatesLeave)
{
    AtmTestBed bed({}, 3);
    const std::vector<Flow> flows{{0, 2, .2, AtmContract::Cbr(.2 * OC3_CELL_RATE)},
                                  {0, 2, .1, AtmContract::Abr(.1 * OC3_CELL_RATE)},
                                  {0, 2, .45, AtmContract::Abr(0, .3 * OC3_CELL_RATE)},
                                  {1, 2, .15},
                                  {1, 2, .1, AtmContract::Vbr(1e5, .1 * OC3_CELL_RATE, 50)},
                                  {0, 1, .25}};
    EXPECT(FindWorstMiss(bed, flows) < .02);
}

ATM_TEST(EricaIsFairToMoreCircuitsThanAnIntervalCouldMeasure)
{
    AtmTestBed bed({{"EricaInterval", "64"}}, 2);
    EXPECT(FindWorstMiss(bed, std::vector<Flow>(50, {0, 1, .02})) < .02);
}

ATM_TEST(EricaAimsAtItsUtilization)
{
    AtmTestBed bed({{"EricaUtilization", "0.8"}, {"EricaDelta", "0.01"}}, 2);
    EXPECT(FindWorstMiss(bed, {{0, 1, .4}, {0, 1, .4}}) < .02);
}

ATM_TEST(EfciAloneKeepsAPortFullWithoutLoss)
{
    const std::vector<Flow> flows(4, {0, 1, .25});
    AtmTestBed marking({{"AbrFeedback", "efci"}}, 2);
    EXPECT(FindWorstMiss(marking, flows, Seconds(1)) < .15);
    AtmTestBed silent({{"AbrFeedback", "none"}}, 2);
    EXPECT(FindWorstMiss(silent, flows) == 1);
}

ATM_TEST(AFinishedCircuitFallsSilentWithEveryRmCellAnswered)
{
    AtmTestBed bed;
    const AtmPvc pvc = bed.Connect(AtmContract::Abr(0, 0, OC3_CELL_RATE));
    pvc.a.circuit->Send(bed.MakeFrame(31 * 10));
    Simulator::Run();
    const AtmCensus census;
    EXPECT_EQ(pvc.b.circuit->GetCounters().framesDelivered, 1);
    EXPECT_EQ(census.GetCounts(pvc.a).sent, 310);

    // The far end starts with a forward cell of its own. The answer to it is a 311th cell to send,
    // and so takes an eleventh forward cell.
    EXPECT_EQ(census.GetCounts(pvc.a).rm.delivered, 11 + 1);
    EXPECT_EQ(census.GetCounts(pvc.b).rm.delivered, 1 + 11);
}

} // namespace
