// Observation before intervention: nobody gets leave to change what they have not just looked at,
// and a change made without leave, though always recorded, holds back the verdict. Waivers, and
// changes that cite their evidence afterwards, are left out.

enum Guard { NeedDirect, NeedFresh, ChangeMakesStale, LeaveIsUsedUp, BlindChangeBlocks }
sig Off in Guard {}

sig Evidence {}
sig Direct in Evidence {}
var sig Recorded, Stale in Evidence {}

enum Flag { Leave, BlindChange, Accepted }
var sig Case in Flag {}

// What has just happened, so that the properties can speak of history and not of the guards.
enum Event { Look, Read, Grant, OwnChange, OutsideChange, Accept }
var sig Last in Event {}

pred observe[e: Evidence] {
  Recorded' = Recorded + e and Stale' = Stale - e and Case' = Case
  Last' = (e in Direct implies Look else Read)
}

pred grant[cited: Evidence] {
  cited in Recorded
  NeedDirect in Off or cited in Direct
  NeedFresh in Off or cited not in Stale
  Case' = Case + Leave and Recorded' = Recorded and Stale' = Stale and Last' = Grant
}

pred worldChanges {
  Recorded' = Recorded
  Stale' = (ChangeMakesStale in Off implies Stale else Recorded & Direct)
}

pred ownChange {
  worldChanges and Last' = OwnChange
  Case' = (Leave not in Case implies Case + BlindChange
           else LeaveIsUsedUp in Off implies Case
           else Case - Leave)
}

pred outsideChange { worldChanges and Case' = Case and Last' = OutsideChange }

pred accept {
  BlindChangeBlocks in Off or BlindChange not in Case
  Case' = Case + Accepted and Recorded' = Recorded and Stale' = Stale and Last' = Accept
}

pred idle { Case' = Case and Recorded' = Recorded and Stale' = Stale and no Last' }

fact {
  no Recorded + Stale + Case + Last
  always (ownChange or outsideChange or accept or idle or some e: Evidence | observe[e] or grant[e])
}

pred leaveFollowsALook {
  always (Last = Grant implies (no Last & (OwnChange + OutsideChange) since Last = Look))
}

pred noVerdictAfterABlindChange {
  always (Last = Accept implies historically (
    Last = OwnChange implies before (Last != OwnChange since Last = Look)))
}

check LeaveFollowsALook { no Off implies leaveFollowsALook } for 2 but 7 steps expect 0
check NoVerdictAfterABlindChange {
  no Off implies noVerdictAfterABlindChange
} for 2 but 7 steps expect 0

run AChangeCanPrecedeAVerdict {
  no Off and eventually (Last = OwnChange and eventually Last = Accept)
} for 2 but 7 steps expect 1

run WithoutNeedDirect { Off = NeedDirect and not leaveFollowsALook } for 2 but 7 steps expect 1
run WithoutNeedFresh { Off = NeedFresh and not leaveFollowsALook } for 2 but 7 steps expect 1
run WithoutChangeMakesStale {
  Off = ChangeMakesStale and not leaveFollowsALook
} for 2 but 7 steps expect 1
run WithoutLeaveIsUsedUp {
  Off = LeaveIsUsedUp and not noVerdictAfterABlindChange
} for 2 but 7 steps expect 1
run WithoutBlindChangeBlocks {
  Off = BlindChangeBlocks and not noVerdictAfterABlindChange
} for 2 but 7 steps expect 1
