// Package triage decides what to do about each bug. It reads no clock, disk or
// network, so the same runs and decisions give the same plan, in any order.
//
// [Planner.Plan] works in steps, each in a file of its own:
//
//   - resolve: signatures become bugs, by their pins, people's decisions and likeness;
//   - noise, storm, surge, outage, lead, fold: hits that prove nothing are discounted;
//   - judge, threshold, silence, route: each bug is judged, and given an owner;
//   - lifecycle, closed: each bug's issue is compared with what it should be;
//   - budget: the new issues are ranked and capped.
//
// A plan looks at the whole window, never at what one scan added. It holds at
// most one action for an issue, so the caller plans again until none is left.
package triage
