// SPDX-License-Identifier: GPL-2.0-only

#include "contracts.h"

namespace ns3
{

namespace
{

/// Reads one direction's fields. One that is missing leaves the contract's default.
class ContractReader
{
  public:
    ContractReader(const PlanLine& line, std::string prefix)
        : m_line(line),
          m_prefix(std::move(prefix))
    {
    }

    AtmContract Read() const
    {
        AtmContract contract{.service = ReadService()};
        contract.aal = m_line.Has("aal34") ? AtmAal::AAL34 : AtmAal::AAL5;
        VisitContract(contract, [this](const char* name, auto& field) { Read(name, field); });
        if (const std::string fault = contract.FindFault(); !fault.empty())
        {
            m_line.Fail(fault);
        }
        return contract;
    }

  private:
    AtmService ReadService() const
    {
        const std::map<std::string, AtmService> services{{"cbr", AtmService::CBR},
                                                         {"vbr", AtmService::VBR},
                                                         {"abr", AtmService::ABR},
                                                         {"ubr", AtmService::UBR}};
        const auto service = services.find(m_line.GetText(m_prefix + "service"));
        if (service == services.end())
        {
            m_line.Fail("unknown service");
        }
        return service->second;
    }

    template <typename T>
    void Read(const std::string& name, T& value) const
    {
        const std::string key = m_prefix + name;
        if (!m_line.Has(key))
        {
            return;
        }
        if constexpr (std::is_same_v<T, Time>)
        {
            value = m_line.GetTime(key);
        }
        else if constexpr (std::is_same_v<T, bool>)
        {
            value = m_line.GetText(key) == "true";
        }
        else
        {
            value = m_line.GetNumber<T>(key);
        }
    }

    const PlanLine& m_line;
    std::string m_prefix;
};

} // namespace

AtmContracts
ReadContracts(const PlanLine& line)
{
    return {ContractReader(line, "forward.").Read(), ContractReader(line, "backward.").Read()};
}

} // namespace ns3
