// Option syntax of common programs. Shell syntax alone cannot tell whether the word after an option is its value.

const NPM = '-C -w --prefix --workspace --registry --cache --userconfig --loglevel --package --tag --otp';
const PIP = '-r -c -e -i -t -f --python --proxy --cache-dir --log --timeout --index-url --requirement --target';
const COMPOSE = '-f -p --file --project-name --profile --env-file --project-directory --rmi --timeout';
const KUBE = '-n --namespace --context --kube-context --kubeconfig --cluster --user --server --as';
const UV_RUN = '-p -w --python --with --with-requirements --from --extra --group --package --env-file --index';
const CONDA = '-n -p -c --name --prefix --channel --cwd';
const FLY = '-a -c -t --app --config --access-token';
const SEQUELIZE = '--env --config --url --options-path --migrations-path';
const SERVERLESS = '-s -r -c --stage --region --config --aws-profile --profile';
const SHELL = '-o -O --rcfile --init-file';

/** Options that take a value, by program or by program and subcommand. */
const VALUE_OPTIONS: Record<string, string> = {
  git: '-C -c --git-dir --work-tree --namespace --config-env',
  'git branch': '-u --format --sort',
  'git checkout': '-b -B -U --orphan --conflict --unified --pathspec-from-file',
  'git clean': '-e --exclude',
  'git commit': '-m -F -C -c -t --message --file --author --date --fixup --squash',
  'git diff': '-S -G',
  'git log': '-n -S -G -L --grep --author --since --until',
  'git merge': '-m -F -s -X --message --strategy',
  'git push': '-o --push-option --repo',
  'git rebase': '-x -s -X --exec --onto',
  'git restore': '-s -U --source --conflict --unified --inter-hunk-context --pathspec-from-file',
  'git stash': '-m --message',
  'git switch': '-c -C',
  'git tag': '-m -F -u --message',
  gh: '-R --repo --hostname',
  'gh api': '-X -f -F -H -q --method --field --raw-field --header --jq',
  'gh issue': '-t -b -F -l --title --body --body-file --label',
  'gh pr': '-t -b -F -B -l --title --body --body-file --base --label',
  docker: '-H -c -l --host --context --config --log-level',
  podman: '-c --connection --url --root --log-level',
  'docker compose': COMPOSE,
  'docker-compose': COMPOSE,
  'podman compose': COMPOSE,
  'podman-compose': COMPOSE,
  kubectl: `${KUBE} -s -o -l --output --selector`,
  oc: `${KUBE} -o -l --output --selector`,
  'kubectl exec': '-c --container',
  'kubectl drain': '--timeout --grace-period --pod-selector',
  'kubectl scale': '--replicas',
  helm: `${KUBE} --description`,
  aws: '--profile --region --endpoint-url --output --query',
  'aws s3': '--exclude --include',
  az: '-g -n -o --resource-group --name --output --query --subscription',
  'az storage': '-s --source --account-name --account-key --pattern',
  mysqladmin: '-u -h -P -S --user --host --port',
  pg_restore: '-d -f -F -h -j -n -p -t -U --dbname --file',
  gcloud: '--project --account --configuration --format',
  gsutil: '-o -h -u -i',
  bq: '--project_id --dataset_id --location --format',
  pulumi: '-C -s --cwd --stack --color',
  terragrunt: '--working-dir --config --terragrunt-working-dir --terragrunt-config',
  cdk: '-a -c --app --context --profile',
  helmfile: '-e -f -l -n --environment --file --selector --namespace --kube-context',
  eksctl: '-p -r --profile --region',
  argocd: '--server --config --auth-token --argocd-context',
  flux: KUBE,
  heroku: '-a -r --app --remote',
  'heroku run': '-e -s --env --size --type',
  fly: FLY,
  flyctl: FLY,
  vercel: '-t -S -A --token --scope --cwd --local-config',
  wrangler: '-c -e --config --env --cwd',
  firebase: '-P -c --project --config --account --token',
  supabase: '--workdir --profile',
  glab: '-R --repo',
  alembic: '-c -n -x --config --name',
  flask: '-A -e --app --env-file',
  knex: '--env --knexfile --cwd',
  typeorm: '-d --dataSource',
  dbmate: '-u -e -d --url --env --env-file --migrations-dir',
  etcdctl: '--endpoints --cacert --cert --key --user',
  rabbitmqctl: '-n -p --node --vhost',
  rabbitmqadmin: '-H -P -V -N -u -p -c --host --port --vhost --node --username --password --config',
  nats: '-s --server --context --creds --user --password',
  rpk: '-X --brokers --profile --config',
  sequelize: SEQUELIZE,
  'sequelize-cli': SEQUELIZE,
  serverless: SERVERLESS,
  sls: SERVERLESS,
  sst: SERVERLESS,
  restic: '-r -p -o --repo --password-file --option --tag --host',
  celery: '-A -b --app --broker',
  virsh: '-c --connect',
  rclone: '--config --log-file --log-level',
  rsync: '-e -f -T --rsh --filter --exclude --include',
  systemctl: '-H -M -t -p --host --machine',
  apt: '-o -c -t',
  'apt-get': '-o -c -t',
  npm: NPM,
  pnpm: '-C -F --dir --filter --registry --package',
  yarn: '--cwd --registry --package',
  bun: '--cwd --filter',
  pip: PIP,
  uv: '--directory --project --cache-dir --config-file',
  'uv pip': PIP,
  'uv run': UV_RUN,
  'uv tool': UV_RUN,
  uvx: UV_RUN,
  poetry: '-C -P --directory --project',
  conda: CONDA,
  mamba: CONDA,
  micromamba: CONDA,
  cargo: '-C -Z -p --config --color --manifest-path --package',
  make: '-C -f -I --directory --file',
  python: '-c -m -W -X',
  pytest: '-k -m -p -c -o -W -n -r',
  node: '-e -p -r --eval --print --require --import',
  curl: '-X -H -d -o -u -A -F -m -w --request --header --data --output',
  grep: '-e -f -m -A -B -C --regexp --file',
  sed: '-e -f --expression --file',
  find: '-name -iname -path -ipath -regex -newer -samefile -inum -uid -gid -user -group -printf -fprintf -fprint -fprint0 -fls',
  rm: '',
  cp: '-t -S --target-directory --suffix',
  mv: '-t -S --target-directory --suffix',
  ssh: '-B -b -c -D -E -e -F -I -i -J -L -l -m -O -o -p -Q -R -S -W -w',
  sudo: '-u -g -h -p -C -D -R -T -U -r -t --user --group --host --prompt --chdir',
  doas: '-u -C',
  su: '-c -s -g -G --command --shell --group',
  env: '-u -C -S -P --unset --chdir --split-string',
  timeout: '-s -k --signal --kill-after',
  nice: '-n --adjustment',
  ionice: '-c -n --class --classdata',
  stdbuf: '-i -o -e --input --output --error',
  time: '-f -o --format --output',
  exec: '-a',
  xargs: '-I -J -n -P -L -d -E -s -a --max-args --max-procs --delimiter --arg-file',
  watch: '-n --interval',
  flock: '-w -E -c --timeout --command',
  caffeinate: '-t -w',
  'xvfb-run': '-n -s -f -e --server-num --server-args',
  npx: `${NPM} -p -c --call`,
  bunx: '-p --package',
  sh: SHELL,
  bash: SHELL,
  zsh: SHELL,
  dash: SHELL,
  ksh: SHELL,
};

/** Programs whose long options have one dash, so that `-name` is not a cluster. */
const UNCLUSTERED =
  `find go java javac gcc g++ clang terraform tofu terragrunt vault bao consul openssl ffmpeg xcodebuild
  sqlite3 pwsh powershell sysadminctl`.split(/\s+/);

/** Returns the program name in `word`, without its directory and `.exe`. */
export const getProgramName = (word: string): string => (word.split(/[\\/]/).at(-1) ?? '').replace(/\.exe$/i, '');

/** `python3.12` takes the same options as `python`. */
export const getProgramFamily = (program: string): string => /^(python|pip)[\d.]*$/.exec(program)?.[1] ?? program;

export const hasClusters = (program: string): boolean => !UNCLUSTERED.includes(program);

/** Returns the options that take a value, or undefined for an unknown `program`. */
export function getValueOptions(program: string, subcommand?: string): string[] | undefined {
  const lookUpOptions = (key: string): string[] | undefined =>
    Object.hasOwn(VALUE_OPTIONS, key) ? VALUE_OPTIONS[key]?.split(' ') : undefined;
  const family = getProgramFamily(program);
  const global = lookUpOptions(family);
  if (subcommand === undefined) return global;
  // Git's global options end at the subcommand, after which `-C` and `-c` have other meanings.
  return global && [...(family === 'git' ? [] : global), ...(lookUpOptions(`${family} ${subcommand}`) ?? [])];
}
