// A loopback server that stands in for a package registry, an image registry and a Kubernetes API. It prints its port.
const http = require('node:http');

const packages = {
  'ui-core': { '1.0.0': {}, '2.0.0': {} },
  'ui-charts': { '1.0.0': { peerDependencies: { 'ui-core': '^1.0.0' } } },
  'ui-forms': { '3.1.0': { peerDependencies: { 'ui-core': '^1.0.0' } } },
};

const imageErrors = {
  missing: [404, 'MANIFEST_UNKNOWN', 'manifest unknown'],
  private: [403, 'DENIED', 'requested access to the resource is denied'],
};

const discovery = {
  '/version': { major: '1', minor: '33', gitVersion: 'v1.33.0' },
  '/api': { kind: 'APIVersions', versions: ['v1'] },
  '/apis': { kind: 'APIGroupList', groups: [] },
  '/api/v1': {
    kind: 'APIResourceList',
    groupVersion: 'v1',
    resources: ['Pod', 'Secret'].map((kind) => ({ kind, name: `${kind.toLowerCase()}s`, namespaced: true, verbs: ['get', 'list'] })),
  },
};

function answer(path, host) {
  const [, first, second] = path.split('/');
  if (/^\d{3}$/.test(first)) return [Number(first), {}];
  if (first === 'npm' && packages[second]) {
    const versions = Object.entries(packages[second]).map(([version, rest]) => [
      version,
      { name: second, version, dist: { tarball: `http://${host}/404/${second}-${version}.tgz` }, ...rest },
    ]);
    return [200, { name: second, 'dist-tags': { latest: versions.at(-1)[0] }, versions: Object.fromEntries(versions) }];
  }
  if (first === 'v2') {
    const [status, code, message] = imageErrors[second] ?? [200];
    return [status, code ? { errors: [{ code, message }] } : {}];
  }
  if (discovery[path]) return [200, discovery[path]];
  if (first === 'api') {
    const [kind, name] = path.split('/').slice(5);
    const [code, reason, message] =
      kind === 'secrets'
        ? [403, 'Forbidden', `secrets "${name}" is forbidden: User "deployer" cannot get resource "secrets" in the namespace "shop"`]
        : [404, 'NotFound', `${kind} "${name}" not found`];
    return [code, { kind: 'Status', apiVersion: 'v1', status: 'Failure', code, reason, message }];
  }
  return [404, { error: 'Not found' }];
}

const server = http.createServer((request, response) => {
  const [status, body] = answer(request.url.split('?')[0], request.headers.host);
  response.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify(body));
});
server.listen(0, '127.0.0.1', () => console.log(String(server.address().port)));
