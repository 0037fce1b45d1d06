// SPDX-License-Identifier: GPL-2.0-only

// Contracts, and their shaping and policing.

#include "../atm-test-bed.h"
#include "../atm-test.h"

#include <random>

using namespace ns3;

namespace
{

AtmTestSuite g_suite("atm-contract");

using enum AtmDropReason;

ATM_TEST(EachClassReservesWhatItIsPromised)
{
    EXPECT_EQ(AtmContract::Cbr(900).GetReservedRate(), 900);
    EXPECT_EQ(AtmContract::Vbr(900, 300, 10).GetReservedRate(), 300);
    EXPECT_EQ(AtmContract::Abr(900, 100).GetReservedRate(), 100);
    EXPECT_EQ(AtmContract::Ubr(900).GetReservedRate(), 0);
}

ATM_TEST(ImpossibleContractsHaveAFault)
{
    for (const AtmContract& contract : {AtmContract::Cbr(0),
                                        AtmContract::Ubr(.5),
                                        AtmContract::Ubr(NAN),
                                        AtmContract::Vbr(100, 101, 1),
                                        AtmContract::Vbr(100, 50, 0),
                                        AtmContract::Abr(100, 101),
                                        AtmContract::Abr(100, 50, 49),
                                        AtmContract{.cdvt = Seconds(-1)},
                                        AtmContract{.weight = 0},
                                        AtmContract{.service = AtmService::ABR, .abr{.rif = 2}}})
    {
        EXPECT(!contract.FindFault().empty());
    }
    EXPECT_EQ(AtmContract::Vbr(100, 100, 1).FindFault(), "");
    EXPECT_EQ(AtmContract::Abr(0, 50).FindFault(), "");
}

ATM_TEST(VbrSendsOneBurstAtItsPeakAndThenItsSustainableRate)
{
    AtmTestBed bed;
    const AtmPvc pvc = bed.Connect(AtmContract::Vbr(10'000, 1000, 20));
    std::vector<double> times;
    pvc.a.device->TraceConnectWithoutContext(
        "CellTx",
        Callback<void, Time, const AtmCell&>(
            [&](Time when, const AtmCell&) { times.push_back(when.GetSeconds()); }));
    for (int second : {0, 1})
    {
        Simulator::Schedule(Seconds(second), &AtmCircuit::Send, pvc.a.circuit, bed.MakeFrame(50));
    }
    bed.Run(Seconds(2));
    EXPECT_EQ(times.size(), 100);
    for (size_t cell = 1; cell < times.size(); ++cell)
    {
        if (cell != 50)
        {
            const double gap = cell % 50 < 20 ? 1e-4 : 1e-3;
            EXPECT_NEAR(times[cell] - times[cell - 1], gap, 1 / OC3_CELL_RATE);
        }
    }
}

ATM_TEST(AShapedCircuitIsNeverPoliced)
{
    std::mt19937 random(1);
    for (int trial = 0; trial < 40; ++trial)
    {
        // They share an adapter, where they hold one another up.
        const std::string policing = trial % 2 == 0 ? "drop" : "tag";
        AtmTestBed bed({{"Policing", policing}});
        const Ptr<NetDevice> host = bed.AddHost();
        std::vector<AtmPvc> pvcs;
        for (int circuit = 0; circuit < 8; ++circuit)
        {
            const double rate = 1000 + random() % 40'000;
            AtmContract contract = std::array{AtmContract::Cbr(rate),
                                              AtmContract::Vbr(8 * rate, rate, 1 + random() % 500),
                                              AtmContract::Abr(4 * rate),
                                              AtmContract::Ubr(4 * rate)}[circuit % 4];
            contract.cdvt = MicroSeconds(std::array{0, 1, 20, 250}[random() % 4]);
            pvcs.push_back(bed.Connect(contract, host));
            for (int frame = 0; frame < 20; ++frame)
            {
                Simulator::Schedule(MicroSeconds(random() % 40'000),
                                    &AtmCircuit::Send,
                                    pvcs.back().a.circuit,
                                    bed.MakeFrame(1 + random() % 200));
            }
        }
        bed.Run(MilliSeconds(50));
        const AtmPortStatistics port = bed.GetStatistics();
        EXPECT_EQ(port.GetDropped() + port.cellsTagged, 0);
        EXPECT(port.cellsSent > 5000);
        Simulator::Destroy();
    }
}

ATM_TEST(ACircuitIsShapedOrCutToItsContract)
{
    for (const auto& [original, rate] : {std::pair{AtmContract::Cbr(4717), 4717.},
                                         {AtmContract::Cbr(250'000), 250'000},
                                         {AtmContract::Vbr(200'000, 60'000, 100), 60'000},
                                         {AtmContract::Ubr(123'456), 123'456}})
    {
        for (const std::string policing : {"none", "drop", "tag"})
        {
            AtmTestBed bed({{"Policing", policing}});
            AtmContract contract = original;
            contract.shaped = policing == "none";
            const AtmPvc pvc = bed.Connect(contract);
            uint64_t untagged = 0;
            pvc.b.device->TraceConnectWithoutContext(
                "CellRx",
                Callback<void, Time, const AtmCell&>([&](Time, const AtmCell& cell) {
                    untagged += !AtmCellHeader::Deserialize(cell.header).clp;
                }));
            bed.Saturate(pvc.a);
            bed.Run(MilliSeconds(300));

            const AtmCellCounts cells = bed.Count(pvc);
            EXPECT_NEAR(untagged / .3 / rate, 1, .01);
            EXPECT_NEAR(cells.sent - cells.tagged - cells.GetDropped(POLICED), untagged, 10);
            EXPECT((cells.GetDropped() > 0) == (policing == "drop"));
            EXPECT(cells.AddsUp());
            Simulator::Destroy();
        }
    }
}

ATM_TEST(APolicerLetsABurstOfMbsThrough)
{
    AtmTestBed bed({{"Policing", "drop"}}, 1);
    AtmContract contract = AtmContract::Vbr(OC3_CELL_RATE, 100, 37);
    contract.shaped = false;
    contract.cdvt = Time();
    const AtmPvc pvc = bed.Connect(contract);
    pvc.a.circuit->Send(bed.MakeFrame(100));
    bed.Run(MilliSeconds(1));
    EXPECT_EQ(bed.Count(pvc).delivered, 37);
    EXPECT_EQ(bed.Count(pvc).lastCellsDropped, 1);
    EXPECT_EQ(bed.GetStatistics().GetDropped(POLICED), 63);
}

ATM_TEST(OnlyTheFirstSwitchPolices)
{
    // With no tolerance, the jitter of the first switch would fail cells at the second.
    AtmTestBed bed({{"Policing", "drop"}}, 2);
    std::vector<AtmPvc> pvcs;
    for (double slots : {3, 4, 5})
    {
        AtmContract contract = AtmContract::Cbr(OC3_CELL_RATE / slots);
        contract.cdvt = Time();
        pvcs.push_back(bed.Connect(contract));
        bed.Saturate(pvcs.back().a);
    }
    bed.Run(MilliSeconds(10));
    for (const AtmPvc& pvc : pvcs)
    {
        EXPECT_EQ(bed.Count(pvc).GetDropped(), 0);
        EXPECT(bed.Count(pvc).GetDelayVariation().IsStrictlyPositive());
    }
}

} // namespace
