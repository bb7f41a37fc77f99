// The table of status changes, and what follows from it for a history of any length.
// A test proves this table equal to ruleout.case.vocabulary.TRANSITIONS.

datatype Status = Active | Compatible | Weakened | Undistinguished | Rejected | Accepted

function Next(from: Status): set<Status>
{
  match from
  case Active => {Compatible, Weakened, Rejected, Undistinguished}
  case Compatible => {Accepted, Weakened, Rejected, Undistinguished}
  case Weakened => {Compatible, Rejected}
  case Undistinguished => {Compatible, Rejected}
  case Rejected => {}
  case Accepted => {}
}

predicate Final(status: Status)
{
  status == Rejected || status == Accepted
}

// One hypothesis's statuses, with no taint among them.
predicate History(statuses: seq<Status>)
{
  |statuses| > 0 && statuses[0] == Active &&
  forall i, j :: 0 <= i && j == i + 1 && j < |statuses| ==> statuses[j] in Next(statuses[i])
}

lemma AFinalStatusEndsTheHistory(statuses: seq<Status>, i: int)
  requires History(statuses) && 0 <= i < |statuses| && Final(statuses[i])
  ensures i == |statuses| - 1
{
  if i + 1 < |statuses| {
    assert statuses[i + 1] in Next(statuses[i]);
  }
}

lemma AcceptanceFollowsCompatible(statuses: seq<Status>, i: int)
  requires History(statuses) && 0 <= i < |statuses| && statuses[i] == Accepted
  ensures i > 0 && statuses[i - 1] == Compatible
{
  assert statuses[i] in Next(statuses[i - 1]);
}

lemma NothingBecomesActiveAgain(statuses: seq<Status>, i: int)
  requires History(statuses) && 0 < i < |statuses|
  ensures statuses[i] != Active
{
  assert statuses[i] in Next(statuses[i - 1]);
}

lemma WhateverIsOpenCanEndEitherWay(status: Status)
  requires !Final(status)
  ensures Rejected in Next(status)
  ensures Accepted in Next(status) || (Compatible in Next(status) && Accepted in Next(Compatible))
{
}
