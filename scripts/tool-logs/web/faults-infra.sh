# Infrastructure and container tools.

for colour in -no-color ''; do
	tool "tofu$colour" "tofu init >/dev/null && tofu apply -auto-approve $colour" <<<$'-- main.tf --\n@PAD@@BODY@'
	fault no-region - '"region"' <<<'output "name" { value = var.region }'
	fault no-zone - '"zone"' <<<'output "name" { value = var.zone }'
	fault validation - 'at least two replicas' <<'EOF'
variable "replicas" {
  default = 1
  validation {
    condition     = var.replicas > 1
    error_message = "Production needs at least two replicas."
  }
}
EOF
	fault provisioner - 'seed.sql' <<'EOF'
resource "terraform_data" "seed" {
  provisioner "local-exec" { command = "cat seed.sql # @ID@" }
}
EOF
	fault backend - 'invalid auth' "tofu init $colour" <<<$'terraform {\n  backend "http" { address = "http://@MOCK@/403/@ID@" }\n}'
done

tool helm 'helm template shop .' <<'EOF'
-- Chart.yaml --
apiVersion: v2
name: shop
version: 0.1.0
-- templates/config.yaml --
apiVersion: v1@PAD@
kind: ConfigMap
metadata:
  name: @BODY@
EOF
fault nil-image - '.tag' <<<'{{ .Values.image.tag }}'
fault nil-ingress - '.host' <<<'{{ .Values.ingress.host }}'
fault required - 'region is required' <<<'{{ required "region is required" .Values.region }}'
fault lint - 'mapping values' 'helm lint .' <<<'a: b: c'
fault unreachable - 'unreachable' 'helm install shop . --kube-apiserver http://127.0.0.1:@PORT@' <<<'shop'

tool kubectl '' <<<$'-- app.yaml --\n@PAD@@BODY@'
fault refused - 'refused' 'kubectl -s http://127.0.0.1:@PORT@ get pods' </dev/null
fault no-cart - '"cart" not found' 'kubectl -s http://@MOCK@ get pod cart' </dev/null
fault no-quote - '"quote" not found' 'kubectl -s http://@MOCK@ get pod quote' </dev/null
fault forbidden - 'forbidden' 'kubectl -s http://@MOCK@ get secret rates' </dev/null
fault no-kind - 'Rollout' 'kubectl -s http://@MOCK@ apply --validate=false -f app.yaml' <<<'{apiVersion: shop.example/v1, kind: Rollout, metadata: {name: cart}}'

tool kustomize 'kustomize build .' <<<$'-- kustomization.yaml --\n@PAD@@BODY@'
fault no-service - service.yaml <<<'resources: [service.yaml]'
fault no-ingress - ingress.yaml <<<'resources: [ingress.yaml]'
fault field - '"resourcez"' <<<'resourcez: []'

tool ansible 'ansible-playbook -i web1,web2 -c local -e ansible_python_interpreter=/usr/bin/python3 site.yml' <<'EOF'
-- site.yml --
- hosts: all@PAD@
  gather_facts: false
  tasks:
    - name: Look for an old release
      fail: { msg: no old release }
      ignore_errors: true
    - name: Load the seed data
      @BODY@
EOF
fault no-seed 'Load the seed data' 'No such file' <<<'command: cat /tmp/@ID@/seed.sql'
fault undefined 'Load the seed data' "'region' is undefined" <<<'debug: { msg: "{{ region }}" }'
fault status 'Load the seed data' 503 <<<'uri: { url: "http://@MOCK@/503/@ID@" }'
fault loop 'Load the seed data' 'too small' <<<$'assert: { that: item > 1, fail_msg: pool is too small }\n      loop: [2, 1]'
fault module - seed_loader <<<'seed_loader: {}'

tool compose 'docker-compose config' <<<$'-- compose.yaml --\n@PAD@services:\n  cart:\n    image: cart\n    @BODY@'
fault no-db - '"db"' <<<'depends_on: [db]'
fault no-cache - '"cache"' <<<'depends_on: [cache]'
fault variable - REGION <<<'hostname: ${REGION:?must be set}'
fault key - "'prots'" <<<'prots: [80]'

tool skopeo '' </dev/null
fault missing - 'manifest unknown' 'skopeo inspect --tls-verify=false docker://@MOCK@/missing:@ID@' </dev/null
fault private - denied 'skopeo inspect --tls-verify=false docker://@MOCK@/private:1' </dev/null
fault refused - 'connection refused' 'skopeo inspect --tls-verify=false docker://127.0.0.1:@PORT@/cart:1' </dev/null

tool buildah 'buildah --root $HOME/images --runroot $HOME/run --storage-driver vfs build --tls-verify=false .' <<<$'-- Dockerfile --\n@PAD@@BODY@'
fault missing - 'manifest unknown' <<<'FROM @MOCK@/missing:1'
fault no-dist - dist <<<$'FROM scratch\nCOPY dist /app'
fault no-config - nginx.conf <<<$'FROM scratch\nCOPY nginx.conf /etc/'

tool actionlint 'actionlint -no-color ci.yml' <<<$'-- ci.yml --\non: push@PAD@\njobs:\n  test:\n    runs-on: ubuntu-latest\n    steps:\n      - @BODY@'
fault no-os - '"os"' <<<'run: echo ${{ matrix.os }}'
fault no-node - '"node"' <<<'run: echo ${{ matrix.node }}'
fault key - '"shel"' <<<'{ run: make, shel: bash }'

proto=$'-- shop/v1/cart.proto --\nsyntax = "proto3";@PAD@\npackage shop.v1;\n@BODY@'
tool protoc 'protoc -o /dev/null shop/v1/cart.proto' <<<"$proto"
fault no-money - '"Money"' <<<'message Cart { Money total = 1; }'
fault no-item - '"Item"' <<<'message Cart { Item item = 1; }'
fault import - rates.proto <<<'import "rates.proto";'
tool buf 'buf lint' <<<"$proto"
fault no-money - Money <<<'message Cart { Money total = 1; }'
fault field-name - netTotal <<<'message Cart { int32 netTotal = 1; }'
fault message-name - cart_item <<<'message cart_item {}'

tool git '' <<'EOF'
-- setup.sh --
git init -q -b main . && git config user.name ci && git config user.email ci@example.com
echo @ID@ >rates.txt && git add . && git commit -qm 'Add rates'
EOF
fault refused - 'onnect' 'git clone http://127.0.0.1:@PORT@/shop.git' </dev/null
fault down - 503 'git clone http://@MOCK@/503/shop.git' </dev/null
fault no-branch - 'remote ref release' 'sh setup.sh; git fetch . release' </dev/null
fault conflict - 'conflict in rates.txt' 'sh setup.sh; git branch next; for b in next main; do git checkout -q $b; echo $b >rates.txt; git commit -qam $b; done; git merge next' </dev/null
fault rejected - 'non-fast-forward' 'sh setup.sh; git clone -q --bare . up.git; git commit -q --amend -m Other; git push up.git main' </dev/null

tool curl '' </dev/null
fault refused - 'Failed to connect' 'curl -f http://127.0.0.1:@PORT@/@ID@' </dev/null
fault missing - 404 'curl -f http://@MOCK@/404/@ID@' </dev/null
fault down - 503 'curl -fsS --retry 1 http://@MOCK@/503/@ID@' </dev/null

tool tflint 'tflint --no-color' <<<$'-- main.tf --\nterraform { required_version = ">= 1" }@PAD@\n@BODY@'
fault unused-region - '"region"' <<<'variable "region" { type = string }'
fault unused-zone - '"zone"' <<<'variable "zone" { type = string }'

# task_faults lists what a task runner's command may meet.
task_faults() {
	fault no-seed - seed.sql <<<'cat /tmp/@ID@/seed.sql'
	fault no-tool - protoc-gen-shop <<<'protoc-gen-shop --version'
	fault down - 503 <<<'curl -fsS http://@MOCK@/503/@ID@'
}
tool task 'task build' <<<$'-- Taskfile.yml --\nversion: 3@PAD@\ntasks:\n  build:\n    cmds:\n      - echo building\n      - @BODY@'
task_faults
tool just 'just build' <<<$'-- justfile --\n@PAD@build:\n    echo building\n    @BODY@'
task_faults

tool taplo 'taplo lint --no-schema shop.toml' <<<$'-- shop.toml --\nname = "shop"@PAD@\n@BODY@'
fault twice - 'conflicting keys' <<<'name = "cart"'
fault value - 'expected value' <<<'port ='

tool jq 'jq -e ".orders[].net" cart.json' <<<$'-- cart.json --\n@PAD@@BODY@'
fault null - 'Cannot iterate over null' <<<'{}'
fault syntax - 'Invalid numeric literal' <<<'<html> 503 </html>'

tool hugo 'hugo' <<<$'-- hugo.toml --\ntitle = "Shop"\n-- layouts/index.html --\n@PAD@@BODY@'
fault no-price - '"price"' <<<'{{ price }}'
fault no-footer - footer.html <<<'{{ partial "footer.html" . }}'
fault no-header - header.html <<<'{{ partial "header.html" . }}'

tool conftest 'conftest test --no-color pod.yaml' <<'EOF'
-- policy/pod.rego --
package main
deny contains "containers must not run as root" if input.root
deny contains "images must have a tag" if input.untagged
-- pod.yaml --
@PAD@@BODY@
EOF
fault root - 'run as root' <<<'root: true'
fault untagged - 'have a tag' <<<'untagged: true'
