// The logic of order-states.toml: one order, from checkout on.

enum State { Pending, Paid, Cancelled }
enum Event { Success, Decline, Expiry, Support }

lone sig OtherBuild {}  // if there is one, nothing is known of the handlers
one sig Order { var state: one State }
var sig Sent, Handled in Event {}  // any event may be delayed, so they can cross
var lone sig Now in Event {}       // the event that is being handled

fact starts_pending { Order.state = Pending and no Sent + Handled }

fact delivery {
  always (Now in Sent - Handled and Handled' = Handled + Now and Sent in Sent')
  eventually always Sent = Handled
}

// The handlers as they are written: only the one for Success looks at the state.
fact handlers {
  no OtherBuild implies always Order.state' = (
    some Now - Success implies Cancelled
    else Now = Success and Order.state = Pending implies Paid
    else Order.state)
}

// The database enforces this, whatever the build.
fact cancelling_is_final { always (Order.state = Cancelled implies Order.state' = Cancelled) }

pred cancels[event: Event, from: set State] {
  eventually (Now = event and Order.state in from and Order.state' = Cancelled)
}

pred Symptom { eventually (Success in Sent and always Order.state = Cancelled) }

pred H_other_build { some OtherBuild }
pred H_paid_too_late { no OtherBuild and cancels[Expiry, Pending] }
pred H_timer_ignores_state { no OtherBuild and cancels[Expiry, Paid] }
pred H_declined_then_retried { no OtherBuild and cancels[Decline, Pending] }
pred H_events_out_of_order { no OtherBuild and cancels[Decline, Paid] }

// One outcome of each check needs no predicate: it takes the remaining cases.
pred C_build__same { no OtherBuild }
pred C_was_paid__yes { eventually Order.state = Paid }
pred C_failed_attempt__yes { eventually Decline in Sent }
pred C_cancelled_by__timer { cancels[Expiry, Pending + Paid] }
pred C_cancelled_by__webhook { cancels[Decline, Pending + Paid] }

run Scope {} for 6 steps
