// Consent to skip the model: a case ends without one only if the user agreed, knowing the cost.
// It is assumed that the investigator passes on the user's latest reply, and passes it on truly.

enum Guard { ProposalFirst, PlainAgreement, ModelOrSkip, Qualify }
sig Off in Guard {}

enum Reply { Agrees, Vague, Declines }  // a bare "ok" is vague
enum Record { Proposal, Skip, SolvedModel, Acceptance, NoModelQualifier }

var sig Ledger in Record {}
one sig User { var latest: lone Reply }

// What the user said before seeing the proposal is no reply to it.
pred propose { Ledger' = Ledger + Proposal and no User.latest' }
pred reply { one User.latest' and Ledger' = Ledger }
pred writes[records: set Record] { Ledger' = Ledger + records and latest' = latest }

pred skip {
  some User.latest
  ProposalFirst in Off or Proposal in Ledger
  PlainAgreement in Off or User.latest = Agrees
  writes[Skip]
}

pred accept {
  ModelOrSkip in Off or some (SolvedModel + Skip) & Ledger
  (SolvedModel in Ledger or Qualify in Off)
    implies writes[Acceptance]
    else writes[Acceptance + NoModelQualifier]
}

fact {
  no Ledger and no latest
  always (propose or reply or skip or accept or writes[SolvedModel] or writes[none])
}

pred unmodelled { Acceptance in Ledger and SolvedModel not in Ledger }

pred consentIsInformed {
  always (unmodelled implies once (User.latest = Agrees and before once Proposal in Ledger))
}

pred readersAreTold { always (unmodelled implies NoModelQualifier in Ledger) }

check ConsentIsInformed { no Off implies consentIsInformed } for 8 steps expect 0
check ReadersAreTold { no Off implies readersAreTold } for 8 steps expect 0

run ASkipCanSucceed { no Off and eventually unmodelled } for 8 steps expect 1

run WithoutProposalFirst { Off = ProposalFirst and not consentIsInformed } for 8 steps expect 1
run WithoutPlainAgreement { Off = PlainAgreement and not consentIsInformed } for 8 steps expect 1
run WithoutModelOrSkip { Off = ModelOrSkip and not consentIsInformed } for 8 steps expect 1
run WithoutQualify { Off = Qualify and not readersAreTold } for 8 steps expect 1
