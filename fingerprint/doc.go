// Package fingerprint finds why a CI run failed, and tells whether two failures
// are the same bug.
//
// Make a [Fingerprinter] with [New]. Its Read method takes a log, a JUnit report
// or an archive of them and returns a [Log]: the failures in it, the likeliest
// cause first. [Combine] ranks the failures of one run's files together. Each
// [Failure] has a [Signature], in which all that varies from run to run is
// masked, and [Group] gathers signatures that are alike into bugs.
//
// Secrets are redacted before any text is cut, hashed or returned.
//
// The package reads no clock, file or network, so equal input gives equal
// signatures on any machine. Signatures compare only within one
// [Fingerprinter.Version]: keep the failure, and sign it again, to recognise it
// after an upgrade or a change of [Rules].
package fingerprint
