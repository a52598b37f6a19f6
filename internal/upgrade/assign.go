package upgrade

import (
	"cmp"
	"slices"

	"github.com/dejabug/dejabug/internal/model"
	"github.com/dejabug/dejabug/internal/order"
	"github.com/dejabug/dejabug/internal/triage"
	"github.com/dejabug/dejabug/internal/triage/history"
	"github.com/dejabug/dejabug/internal/triage/identity"
)

// A claim is an old bug's votes for one new bug.
type claim struct {
	old   *oldBug
	group *identity.Bug
	// runs counts the runs that vote for it, same those in which it is the same failure, and parts those in which it is a part of it.
	runs, same, parts int
	// score is the best of the votes'.
	score int
	// spare is set for a claim that yields to any other, and merges nothing.
	spare bool
}

func (cl claim) isTextless() bool { return cl.group.Signatures[0].Textless }

// assign gives each new bug's signatures to the old bugs that claim it, and merges those that claim the same.
func (c *carrier) assign() (result Result) {
	carried := map[string]bool{}
	for _, b := range c.bugs {
		carried[b.id()] = true
	}
	settled := slices.DeleteFunc(slices.Clone(c.Records.Bugs), func(b model.Bug) bool { return b.Carry.Stage != "" })
	groups := c.Planner.Plan(triage.Input{History: c.History, Records: &model.Records{Bugs: settled}, Now: c.Now}).Identity

	claimants := map[*identity.Bug][]claim{}
	var claims []claim
	for _, b := range c.bugs {
		for _, cl := range c.claimsOf(b, groups) {
			claims, claimants[cl.group] = append(claims, cl), append(claimants[cl.group], cl)
		}
	}
	// holder has the bug that a claimed new bug goes to, and taken the signatures that each old bug gets.
	holder, taken := map[*identity.Bug]string{}, map[*oldBug][]string{}
	for _, cl := range claims {
		if holder[cl.group] != "" {
			continue
		}
		rivals := claimants[cl.group]
		slices.SortStableFunc(rivals, compareClaims)
		if slices.ContainsFunc(settled, func(b model.Bug) bool { return b.Bug == cl.group.ID }) {
			holder[cl.group] = cl.group.ID
			continue
		}
		holder[cl.group] = rivals[0].old.id()
		for _, s := range signaturesOf(cl.group) {
			if owner := c.owner[s]; owner == "" || carried[owner] {
				b := bestFor(s, rivals)
				taken[b] = append(taken[b], s)
			}
		}
	}
	for _, b := range c.bugs {
		own := slices.DeleteFunc(slices.Clone(claims), func(cl claim) bool { return cl.old != b })
		merged := false
		if len(own) > 0 && !slices.ContainsFunc(own, func(cl claim) bool { return holder[cl.group] == b.id() }) {
			if into := holder[own[0].group]; !own[0].spare && c.mayMerge(b, into, len(taken[b]) > 0) {
				d := model.Decision{Type: model.Merge, Bug: b.id(), Other: into, Author: model.BotAuthor, At: c.Upgrade.Began}
				result.Change.Decisions, merged = append(result.Change.Decisions, d), true
			}
		}
		issue := b.root.Issue
		if b.reread > 0 && len(taken[b]) == 0 && !merged && len(b.root.Pinned) == 1 && issue != nil && identity.IsOpen(issue) {
			result.Orphans = append(result.Orphans, issue)
		}
		result.Change.Carried = append(result.Change.Carried, c.carried(b, taken))
	}
	return result
}

// claimsOf returns the new bugs that an old one becomes: the largest that is the same failure, the largest
// that its runs show in its stead, its parts, and the one that still has the signature after which the old bug is named.
func (c *carrier) claimsOf(b *oldBug, groups *identity.Bugs) (claims []claim) {
	all := tally(b, groups)
	if len(all) == 0 {
		return nil
	}
	if b.reread == 0 { // Its text says nothing of which is the largest.
		return all
	}
	add := func(cl claim) {
		if !slices.ContainsFunc(claims, func(o claim) bool { return o.group == cl.group }) {
			claims = append(claims, cl)
		}
	}
	same := slices.MaxFunc(all, func(x, y claim) int { return x.same - y.same })
	if same.same > 0 {
		add(same)
	}
	// A mute or a close must not silence a cause that only now and then stands in for the old failure.
	instead := slices.MaxFunc(all, func(x, y claim) int { return (x.runs - x.same) - (y.runs - y.same) })
	merged := c.namedOnly(b)
	usual := 2*(instead.runs-instead.same)*(1+len(merged)) >= b.reread
	if instead.spare = len(claims) > 0; usual || b.isOpen() && 2*b.led >= b.reread && instead.runs-instead.same > same.same {
		add(instead)
	}
	// Each job's time-outs are a bug of their own, and so are its unexplained failures. One old line stood for them all.
	textless := 0
	for _, cl := range all {
		if cl.isTextless() {
			textless += cl.runs
		}
	}
	for _, part := range all {
		if part.spare = len(claims) > 0; 2*part.parts > b.reread || part.isTextless() && 2*textless > b.reread {
			add(part)
		}
	}
	slices.SortStableFunc(all, func(x, y claim) int { return y.runs - x.runs })
	for _, next := range all {
		if before := len(claims); len(merged) > 0 {
			next.old, next.spare = merged[0], true
			add(next)
			merged = merged[len(claims)-before:]
		}
	}
	for _, s := range b.Signatures {
		if model.BugID(s) == b.id() && c.isCurrent(s) {
			add(claim{old: b, group: groups.BySignature[s], spare: len(claims) > 0})
		}
	}
	return claims
}

// namedOnly returns the bugs that were merged into b and of which its marker has only the name.
// Their runs are among its issue's, so each takes the next largest of the causes there.
func (c *carrier) namedOnly(b *oldBug) []*oldBug {
	return slices.DeleteFunc(slices.Clone(c.bugs), func(o *oldBug) bool {
		return o == b || o.root.ID != b.id() || len(o.places)+len(o.votes) > 0 || o.Example.Kind != ""
	})
}

// tally counts a bug's votes for each new bug, in the order in which they were first cast.
func tally(b *oldBug, groups *identity.Bugs) (claims []claim) {
	type key struct {
		run   *history.Run
		group *identity.Bug
	}
	counted, index := map[key]bool{}, map[*identity.Bug]int{}
	for _, v := range b.votes { // In each run, votes for the same failure come first.
		k := key{v.run, groups.BySignature[v.signature]}
		if k.group == nil || counted[k] {
			continue
		}
		if _, ok := index[k.group]; !ok {
			index[k.group], claims = len(claims), append(claims, claim{old: b, group: k.group, spare: b.reread == 0})
		}
		counted[k] = true
		cl := &claims[index[k.group]]
		if cl.runs++; v.score > 0 {
			cl.same, cl.score = cl.same+1, max(cl.score, v.score)
		} else if v.part {
			cl.parts++
		}
	}
	return claims
}

// compareClaims puts first the old bug that a new one should go to.
func compareClaims(a, b claim) int {
	decided := func(cl claim) bool { return cl.old.root.Issue != nil || cl.old.root.Decisions != identity.Decisions{} }
	return cmp.Or(order.FirstIf(!a.spare, !b.spare), order.FirstIf(decided(a), decided(b)), b.score-a.score,
		order.FirstIf(a.old.root.Muted == nil, b.old.root.Muted == nil), b.same-a.same, b.runs-a.runs)
}

// signaturesOf lists a new bug's signatures that are on record, its anchor first.
func signaturesOf(group *identity.Bug) (ids []string) {
	for _, s := range group.Signatures {
		ids = append(ids, s.Signature.ID)
	}
	anchor := group.Anchor.Signature.ID
	slices.SortFunc(ids, func(a, b string) int { return cmp.Or(order.FirstIf(a == anchor, b == anchor), cmp.Compare(a, b)) })
	return ids
}

// bestFor returns the rival whose failure a signature most surely is, else the first. So a split stays, and a merge can be undone.
func bestFor(signature string, rivals []claim) *oldBug {
	best, most := rivals[0].old, 0
	for _, cl := range rivals {
		n := 0
		for _, v := range cl.old.votes {
			if v.signature == signature {
				n = max(n, v.score)
			}
		}
		if n > most && (!cl.spare || rivals[0].spare) {
			best, most = cl.old, n
		}
	}
	return best
}

// mayMerge reports whether a bug's issue should become a duplicate of another's. What a person decided about it comes first.
func (c *carrier) mayMerge(b *oldBug, into string, keepsSignatures bool) bool {
	other := c.pinned.ByID[into]
	apart := slices.ContainsFunc(b.pinned.Apart(), func(p *identity.Pinned) bool { return c.pinned.ByID[p.ID] == other })
	if other == b.root || b.id() != b.root.ID || len(b.root.Own) == 0 || b.root.Link != nil || apart {
		return false
	}
	return !keepsSignatures && len(b.root.Pinned) == 1 || (b.root.Muted == nil) == (other.Muted == nil)
}

// carried returns a bug with its new signatures first. It keeps those that the new version has not
// read in any log: the config and markers name them, and runs that were not read again have them.
func (c *carrier) carried(b *oldBug, taken map[*oldBug][]string) model.Bug {
	now := b.Bug
	now.Signatures, now.Example.Excerpt = slices.Clone(taken[b]), ""
	if len(now.Signatures) > 0 {
		now.Example = c.History.Signatures[now.Signatures[0]].Example
	}
	for _, s := range b.Signatures {
		lost := b.reread > 0 && c.isCurrent(s)
		for _, signatures := range taken {
			lost = lost || slices.Contains(signatures, s)
		}
		if !lost {
			now.Signatures = append(now.Signatures, s)
		}
	}
	if !c.Upgrade.Began.IsZero() {
		now.Carry.Known = c.known(now.Signatures)
	}
	if now.Carry.Stage = ""; b.reread+len(b.votes)+len(taken[b]) == 0 {
		now.Carry.Stage = model.CarryUnmatched
	}
	return now
}
