// The ledger's heads: writers that race and crash never fork a chain or leave its head behind.

enum Guard { CompareHead, HoldLock, OneTransaction }
sig Off in Guard {}

// A draft names the record that its writer takes for the head, rightly or not.
sig Record { prev: lone Record }
fact { no r: Record | r in r.^prev }  // a link is a hash of what it points to

var sig Stored in Record {}
var lone sig Head in Record {}
sig Writer { var holding: lone Record }  // a draft that has passed the comparison

pred begin[w: Writer, r: Record] {
  no w.holding and r not in Stored + Writer.holding and r.prev in Stored
  HoldLock in Off or no holding
  CompareHead in Off or r.prev = Head
  holding' = holding + w -> r and Stored' = Stored and Head' = Head
}

pred release[w: Writer] { some w.holding and holding' = holding - w -> Record }

pred commit[w: Writer] { release[w] and Stored' = Stored + w.holding and Head' = w.holding }

// Outside one transaction, a crash can fall between storing the record and moving the head.
pred crash[w: Writer] {
  release[w] and Head' = Head
  Stored' = Stored or (OneTransaction in Off and Stored' = Stored + w.holding)
}

pred idle { holding' = holding and Stored' = Stored and Head' = Head }

fact {
  no Stored and no Head and no holding
  always (idle or some w: Writer | commit[w] or crash[w] or some r: Record | begin[w, r])
}

pred noFork { always all disj a, b: Stored | a.prev != b.prev }
pred headReachesAll { always Stored = Head.*prev }

check NoFork { no Off implies noFork } for 3 but 7 steps expect 0
check HeadReachesAll { no Off implies headReachesAll } for 3 but 7 steps expect 0

run TwoWritersBothAppend {
  no Off and some disj a, b: Writer | eventually commit[a] and eventually commit[b]
} for 3 but 7 steps expect 1

run WithoutCompareHead { Off = CompareHead and not noFork } for 3 but 7 steps expect 1
run WithoutHoldLock { Off = HoldLock and not noFork } for 3 but 7 steps expect 1
run WithoutOneTransaction { Off = OneTransaction and not headReachesAll } for 3 but 7 steps expect 1
