import { startNginx } from '../real/support/nginx.ts';
import { installSkillsCli } from '../real/support/skills-cli.ts';
import { createFixtureDirectory, createTempDirectory, writeFiles } from '../support/files.ts';
import { generateLessons } from './corpus.ts';
import { runScriptOffline } from './measure.ts';
import { createBenchUser } from './user.ts';

/** `skills` sends telemetry, so the whole comparison runs where loopback is the only network. Linux only. */
export async function measureSync(dataDirectory) {
  const { node, skills } = await installSkillsCli();
  const script = new URL('sync-comparison.ts', import.meta.url);
  return `${await runScriptOffline(script, [node, skills, dataDirectory ?? ''])}\n\n${await measureStaticUpdate()}`;
}

async function measureStaticUpdate() {
  const [dir, out] = [createFixtureDirectory(generateLessons(10_000)), createTempDirectory()];
  const nginx = await startNginx(out);
  const user = createBenchUser();
  const syncAndGetBytesSent = async () => {
    await user.lessons('build', dir, '--out', out);
    await user.lessons('sync', nginx.url, '--name', 'large');
    return nginx.bytesSent();
  };
  const first = await syncAndGetBytesSent();
  writeFiles(dir, { 'registry/lessons/topic1/lesson-1.md': Object.values(generateLessons(2, 9))[1] });
  const second = (await syncAndGetBytesSent()) - first;
  await nginx.stop();
  return `From a static build on nginx, ${second} of ${first} bytes: ${((100 * second) / first).toFixed(3)}%.`;
}
