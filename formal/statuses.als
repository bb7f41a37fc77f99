// Statuses and taint: what a decision may rest on, and what a taint undoes.
//
// Each model here names its guards. `Off` holds those that are switched off. The checks show that
// the properties hold with none off, and a run for each guard shows one breaking without it.

enum Guard { FollowTable, CiteStanding, RivalsRejected, VoidDependents, SpareTheRest }
sig Off in Guard {}

enum Status { Active, Compatible, Weakened, Undistinguished, Rejected, Accepted }

fun moves: Status -> Status {
  Active -> (Compatible + Weakened + Rejected + Undistinguished)
  + Compatible -> (Accepted + Weakened + Rejected + Undistinguished)
  + (Weakened + Undistinguished) -> (Compatible + Rejected)
}

sig Evidence {}
var sig Tainted in Evidence {}

sig Hypothesis {
  var status: one Status,
  var basis: set Evidence  // what its present status rests on
}

pred mark[h: Hypothesis, to: Status, cited: Evidence] {
  FollowTable in Off or h.status -> to in moves
  CiteStanding in Off or cited not in Tainted
  to = Accepted implies (RivalsRejected in Off or (Hypothesis - h).status in Rejected)
  status' = status ++ h -> to
  // An acceptance also rests on whatever ruled the rivals out.
  basis' = basis ++ h -> (to = Accepted implies cited + (Hypothesis - h).basis else cited)
  Tainted' = Tainted
}

// A taint has no precondition: bad news can always be recorded.
pred taint[e: Evidence] {
  Tainted' = Tainted + e
  let voided = (VoidDependents in Off implies none
                else SpareTheRest in Off implies Hypothesis
                else basis.e) {
    status' = status ++ voided -> Active
    basis' = basis - voided -> Evidence
  }
}

pred idle { status' = status and basis' = basis and Tainted' = Tainted }

fact {
  Hypothesis.status in Active and no basis and no Tainted
  always (idle or some e: Evidence | taint[e] or some h: Hypothesis, s: Status | mark[h, s, e])
}

pred nothingRestsOnTaint { always no Hypothesis.basis & Tainted }

pred causeStandsAlone {
  always all h: status.Accepted | (Hypothesis - h).status in Rejected
}

pred finalUntilVoided {
  always all h: status.(Rejected + Accepted) |
    h.status' != h.status implies some h.basis & Tainted'
}

check NothingRestsOnTaint { no Off implies nothingRestsOnTaint } for 3 but 6 steps expect 0
check CauseStandsAlone { no Off implies causeStandsAlone } for 3 but 6 steps expect 0
check FinalUntilVoided { no Off implies finalUntilVoided } for 3 but 6 steps expect 0

run ACaseReopensAndEndsOtherwise {
  no Off
  some disj a, b: Hypothesis | eventually (a.status = Accepted and eventually b.status = Accepted)
} for 2 but 9 steps expect 1

run WithoutFollowTable { Off = FollowTable and not finalUntilVoided } for 2 but 5 steps expect 1
run WithoutCiteStanding { Off = CiteStanding and not nothingRestsOnTaint } for 2 but 5 steps expect 1
run WithoutRivalsRejected { Off = RivalsRejected and not causeStandsAlone } for 2 but 5 steps expect 1
run WithoutVoidDependents { Off = VoidDependents and not nothingRestsOnTaint } for 2 but 5 steps expect 1
run WithoutSpareTheRest { Off = SpareTheRest and not finalUntilVoided } for 2 but 5 steps expect 1
