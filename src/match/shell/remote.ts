// Programs that run a command in a container or on another machine.
import type { Arguments } from './arguments.ts';
import type { InnerCommand } from './inner-command.ts';

const CONTAINER_PROGRAMS = ['docker', 'podman', 'nerdctl', 'docker-compose', 'podman-compose'];
/** The options of `exec` and `run` that take no value. Those that take one are far more numerous. */
const CONTAINER_SWITCHES =
  /^(?:-[ditTPq]+|--(?:detach|interactive|tty|no-[\w-]+|rm|init|privileged|read-only|build|quiet(?:-\w+)?|service-ports|use-aliases|remove-orphans|publish-all|sig-proxy|dry-run))$/;

export function findRemoteCommand({ program, words, positionals, flags }: Arguments): InnerCommand | undefined {
  const [first, second, third] = positionals;
  const getCommandAt = (from: number | undefined): InnerCommand | undefined =>
    from !== undefined && from < words.length ? { from, words: words.slice(from), isRemote: true } : undefined;
  if (program === 'ssh' && first)
    return second
      ? { script: words.slice(second.index).join(' '), isRemote: true }
      : { readsStdin: true, isRemote: true };
  if (program === 'heroku' && first?.text === 'run' && second)
    return { script: words.slice(second.index).join(' '), isRemote: true };
  if ((program === 'kubectl' || program === 'oc') && first?.text === 'exec') {
    const separator = flags.find(({ name }) => name === '--');
    return getCommandAt(separator ? separator.index + 1 : third?.index);
  }
  if (!CONTAINER_PROGRAMS.includes(program)) return undefined;
  const verb = first?.text === 'compose' || first?.text === 'container' ? second : first;
  if (verb?.text !== 'exec' && verb?.text !== 'run') return undefined;
  let index = verb.index + 1;
  for (let word = words[index]; word?.startsWith('-'); word = words[index]) {
    const hasSeparateValue = !CONTAINER_SWITCHES.test(word) && /^(?:--[\w-]+|-[ditTPq]*\w)$/.test(word);
    index += hasSeparateValue ? 2 : 1;
  }
  // `index` is at the container, service or image.
  const from = words[index + 1] === '--' ? index + 2 : index + 1;
  const entrypointFlag = flags.find((flag) => flag.name === '--entrypoint' && flag.index < index);
  const entrypoint = entrypointFlag && (entrypointFlag.value ?? words[entrypointFlag.index + 1]);
  // The entrypoint takes the index of the word before its arguments, so that `words` and `expansions` stay parallel.
  if (entrypoint) return { from: from - 1, words: [entrypoint, ...words.slice(from)], isRemote: true };
  return getCommandAt(from);
}
