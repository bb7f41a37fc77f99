// A race: a cache serves an old value for ever, though every write clears it.
// The first check finds the interleaving, and the others try two fixes before anyone ships them.
//
//   ruleout solve cache-race.als

enum Design { ClearAfterWrite, ClearTwice, Lease }
one sig Chosen in Design {}

enum Value { Old, New }
enum Stage { Start, ClearedEarly, Written, Done }

one sig Database { var row: one Value }
one sig Cache { var entry: lone Value, var lease: lone Reader }
one sig Writer { var stage: one Stage }
sig Reader { var fetched: lone Value }

// A miss reads the database, and takes the lease on the key.
pred miss[r: Reader] {
  no Cache.entry and no r.fetched
  fetched' = fetched + r -> Database.row and Cache.lease' = r
  row' = row and entry' = entry and stage' = stage
}

pred fill[r: Reader] {
  some r.fetched and fetched' = fetched - r -> Value
  Cache.entry' = (Chosen = Lease and Cache.lease != r implies Cache.entry else r.fetched)
  row' = row and lease' = lease and stage' = stage
}

pred write {
  Writer.stage = (Chosen = ClearTwice implies ClearedEarly else Start)
  Writer.stage' = Written and Database.row' = New
  entry' = entry and lease' = lease and fetched' = fetched
}

pred clear[from, to: Stage] {
  Writer.stage = from and Writer.stage' = to
  no entry' and no lease' and row' = row and fetched' = fetched
}

pred idle { row' = row and entry' = entry and lease' = lease and stage' = stage and fetched' = fetched }

fact {
  Database.row = Old and Writer.stage = Start and no entry and no lease and no fetched
  always (
    idle or write or clear[Written, Done] or (Chosen = ClearTwice and clear[Start, ClearedEarly])
    or some r: Reader | miss[r] or fill[r])
}

pred freshOnceWritten { always (Writer.stage = Done implies Cache.entry in Database.row) }

check AsShipped { Chosen = ClearAfterWrite implies freshOnceWritten } for 2 but 8 steps expect 1
check ClearingTwice { Chosen = ClearTwice implies freshOnceWritten } for 2 but 8 steps expect 1
check WithLeases { Chosen = Lease implies freshOnceWritten } for 2 but 8 steps expect 0

// A cache that is never filled would pass too.
run LeasesStillCache { Chosen = Lease and eventually Cache.entry = New } for 2 but 8 steps expect 1
