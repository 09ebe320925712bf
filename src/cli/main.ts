const [command, host = '-'] = process.argv.slice(2);

// A hook runs on every tool call, so it loads nothing of the command line.
if (command === 'hook' && !host.startsWith('-')) import('./hook.ts').then(({ runHook }) => runHook(host));
else {
  import('./run.ts').then(async ({ runCommandLine }) => {
    process.exitCode = await runCommandLine(process.argv.slice(2));
  });
}
