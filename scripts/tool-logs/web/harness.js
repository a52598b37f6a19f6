// Runs test files and reports them in the TAP dialect of Node.js's own test harness, which is not published as a package.
// The frame is an imitation; what stands under "stack" is the real output of the child.
const { spawnSync } = require('node:child_process');
const { signals } = require('node:os').constants;

const files = process.argv.slice(2);
console.log(`TAP version 13\n1..${files.length}`);
files.forEach((file, i) => {
  const start = performance.now();
  const child = spawnSync(process.execPath, ['--max-old-space-size=24', file], { encoding: 'utf8', timeout: 6000 });
  const timedOut = child.error?.code === 'ETIMEDOUT';
  console.log(`${child.status === 0 ? 'ok' : 'not ok'} ${i + 1} ${file.replace(/^test\/|\.js$/g, '')}`);
  console.log(`  ---\n  duration_ms: ${(performance.now() - start).toFixed(5)}`);
  if (child.status !== 0) {
    const output = `${timedOut ? 'timeout\n' : ''}${child.stdout}${child.stderr}`.trimEnd();
    console.log(`  severity: ${child.signal && !timedOut ? 'crashed' : 'fail'}`);
    console.log(`  exitcode: ${child.status ?? -signals[child.signal]}`);
    console.log(`  stack: |-\n${output.replace(/^/gm, '    ')}`);
    process.exitCode = 1;
  }
  console.log('  ...');
});
