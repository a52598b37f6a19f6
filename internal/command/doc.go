// Package command takes slash commands from GitHub, Gitea, Jira and Slack, carries them out and answers them.
//
// A webhook or a poll only stores a command, under an ID that both derive from
// its comment. All else happens in a cycle, under the lease:
//
//  1. The author's rights are looked up, and the thread is read. If it holds the
//     answer already, as after a lost database, the command is finished.
//  2. Each line is carried out. A decision names the line as its origin, and a
//     rescan replaces what it reads, so a crash here doubles nothing.
//  3. The cycle delivers its plan.
//  4. The answer reports the results. It is sent like every other write,
//     with a receipt that names the comment.
//
// Slack has no thread to read, so an answer there is marked as sent before it is sent.
package command
