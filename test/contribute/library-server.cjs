// Runs operations of the bundled library for support.ts. One warm, small process costs less than starting the command
// for each call, and less than forking the much larger test process for each git command.
const library = require('../../dist/library.cjs');

process.on('message', async ({ name, args, env }) => {
  for (const key of Object.keys(process.env)) delete process.env[key];
  Object.assign(process.env, env);
  const result = await (async () => library[name](...args))().catch((error) => {
    const { code, message, hint, stack } = error;
    return error instanceof library.LessonsError ? { error: { code, message, hint } } : { stack };
  });
  process.send(result);
});
