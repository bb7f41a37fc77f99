// The logic of permissions.toml: who may open a document, in trees of groups and folders.

sig Tenant {}
sig Group { within: lone Group }
sig Folder { parent: lone Folder, grants, lapsed, denies: set Group }
sig Sealed in Folder {}  // inherits no grant from above

one sig User { tenant: one Tenant, groups, claimed: set Group }  // claimed: in the session's token
sig Suspended in User {}
one sig Document { owner: one Tenant, folder: one Folder }

fact trees { no iden & (^within + ^parent) }
fact only_grants_lapse { lapsed in grants }
fact tokens_only_lag { User.claimed in User.groups }

fun path: set Folder { Document.folder.*parent }
fun inheriting: set Folder { Document.folder.*((Folder - Sealed) <: parent) }
fun memberships: set Group { User.groups.*within }
fun twoLevels[start: set Group]: set Group { start + start.within }  // as far as the service looks
fun live: Folder -> Group { grants - lapsed }

pred opens {
  no Suspended and User.tenant = Document.owner
  no path.denies & memberships
  some inheriting.live & twoLevels[User.claimed]
}

pred Symptom { not opens }

// Each of the last five takes away the access that the one before it still has.
pred H_suspended { some Suspended }
pred H_wrong_tenant { User.tenant != Document.owner }
pred H_denied { some path.denies & memberships }
pred H_never_granted { no path.grants & memberships }
pred H_grant_lapsed { some path.grants & memberships and no path.live & memberships }
pred H_inheritance_cut { some path.live & memberships and no inheriting.live & memberships }
pred H_nested_too_deep {
  some inheriting.live & memberships and no inheriting.live & twoLevels[User.groups]
}
pred H_stale_token {
  some inheriting.live & twoLevels[User.groups] and no inheriting.live & twoLevels[User.claimed]
}

pred C_account__active { no Suspended }
pred C_tenants__same { User.tenant = Document.owner }
pred C_deny_on_path__yes { some path.denies }
pred C_grant_on_path__yes { some path.grants & memberships }
pred C_lapsed_on_path__yes { some path.lapsed }
pred C_sealed_on_path__yes { some path & Sealed }
pred C_grant_on_folder__yes { some Document.folder.live & memberships }
pred C_direct_member__yes { some inheriting.live & User.groups }
pred C_group_depth__over_two { some User.groups.within.within }
pred C_token_groups__all { User.claimed = User.groups }
pred C_access_report__allowed { some inheriting.live & memberships and not H_denied }
pred C_folder_depth__top { no Document.folder.parent }

run Scope {} for 4
