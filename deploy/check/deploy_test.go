// Package check_test holds the files under deploy/ to the rules of the systems that read them.
package check_test

import (
	"fmt"
	"io"
	"os"
	"path"
	"regexp"
	"slices"
	"testing"

	"github.com/rhysd/actionlint"
	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	"k8s.io/pod-security-admission/api"
	"k8s.io/pod-security-admission/policy"
	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/kyaml/filesys"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// An install is what one base gives.
type install struct {
	pod        corev1.PodTemplateSpec
	configMaps map[string]map[string]string
	claims     []string
	selectors  []map[string]string
}

// build runs Kustomize on an overlay of base, and decodes each object strictly.
func build(t *testing.T, base, components string) install {
	t.Helper()
	dir := t.TempDir()
	if err := os.CopyFS(dir, os.DirFS("..")); err != nil {
		t.Fatal(err)
	}
	overlay := fmt.Sprintf("resources: [%s]\ncomponents: [%s]\n", base, components)
	if err := os.WriteFile(dir+"/kustomization.yaml", []byte(overlay), 0o600); err != nil {
		t.Fatal(err)
	}
	resources, err := krusty.MakeKustomizer(krusty.MakeDefaultOptions()).Run(filesys.MakeFsOnDisk(), dir)
	if err != nil {
		t.Fatal(err)
	}
	scheme := runtime.NewScheme()
	builder := runtime.NewSchemeBuilder(corev1.AddToScheme, appsv1.AddToScheme, batchv1.AddToScheme)
	if err := builder.AddToScheme(scheme); err != nil {
		t.Fatal(err)
	}
	decoder := serializer.NewCodecFactory(scheme, serializer.EnableStrict).UniversalDeserializer()

	in := install{configMaps: map[string]map[string]string{}}
	for _, r := range resources.Resources() {
		object, _, err := decoder.Decode(must(r.AsYAML()), nil, nil)
		if err != nil {
			t.Fatalf("%s: %v", r.CurId(), err)
		}
		switch o := object.(type) {
		case *appsv1.Deployment:
			in.pod, in.selectors = o.Spec.Template, append(in.selectors, o.Spec.Selector.MatchLabels)
		case *batchv1.CronJob:
			in.pod = o.Spec.JobTemplate.Spec.Template
		case *corev1.Service:
			in.selectors = append(in.selectors, o.Spec.Selector)
		case *corev1.ConfigMap:
			in.configMaps[o.Name] = o.Data
		case *corev1.PersistentVolumeClaim:
			in.claims = append(in.claims, o.Name)
		}
	}
	if len(in.pod.Spec.Containers) != 1 {
		t.Fatalf("%d containers, want 1", len(in.pod.Spec.Containers))
	}
	return in
}

func TestManifests(t *testing.T) {
	evaluator := must(policy.NewEvaluator(policy.DefaultChecks(), nil))
	restricted := func(pod *corev1.PodTemplateSpec) policy.AggregateCheckResult {
		level := api.LevelVersion{Level: api.LevelRestricted, Version: api.LatestVersion()}
		return policy.AggregateCheckResults(evaluator.EvaluatePod(level, &pod.ObjectMeta, &pod.Spec))
	}
	for _, base := range []string{"cronjob", "deployment"} {
		for _, component := range []string{"", "openshift"} {
			t.Run(path.Join(base, component), func(t *testing.T) {
				in := build(t, base, component)
				if result := restricted(&in.pod); !result.Allowed {
					t.Errorf("the restricted level forbids %s", result.ForbiddenDetail())
				}
				loose := in.pod.DeepCopy()
				loose.Spec.Containers[0].SecurityContext = nil
				if restricted(loose).Allowed {
					t.Error("the evaluator allows a container with no security context")
				}

				pod, container := in.pod.Spec.SecurityContext, in.pod.Spec.Containers[0].SecurityContext
				if pod.RunAsUser != nil || container.RunAsUser != nil || (pod.FSGroup == nil) != (component == "openshift") {
					t.Error("want no fixed user, and a fixed group everywhere but on OpenShift")
				}
				checkWiring(t, in)
			})
		}
	}
}

// checkWiring follows each name and path that one object takes from another.
func checkWiring(t *testing.T, in install) {
	t.Helper()
	for _, selector := range in.selectors {
		if len(selector) == 0 || !labels.SelectorFromSet(selector).Matches(labels.Set(in.pod.Labels)) {
			t.Errorf("selector %v does not pick the pod", selector)
		}
	}
	container := in.pod.Spec.Containers[0]
	volumeOf := func(file string) corev1.Volume {
		for _, mount := range container.VolumeMounts {
			for _, volume := range in.pod.Spec.Volumes {
				if mount.MountPath == path.Dir(file) && volume.Name == mount.Name {
					return volume
				}
			}
		}
		t.Fatalf("no volume holds %s", file)
		return corev1.Volume{}
	}
	file := container.Args[slices.Index(container.Args, "--config")+1]
	config := in.configMaps[volumeOf(file).ConfigMap.Name][path.Base(file)]
	value := func(key string) string {
		m := regexp.MustCompile(`(?m)^ +` + key + `: "?([^"\n]+)`).FindStringSubmatch(config)
		if m == nil {
			t.Fatalf("no %s in the mounted config", key)
		}
		return m[1]
	}
	if volumeOf(value("token_file")).Secret == nil {
		t.Error("the token is not on the Secret's volume")
	}
	if claim := volumeOf(value("path")).PersistentVolumeClaim; claim == nil || !slices.Contains(in.claims, claim.ClaimName) {
		t.Error("the database is not on the claimed volume")
	}
	for _, port := range container.Ports {
		if listen := value("listen"); listen != fmt.Sprintf(":%d", port.ContainerPort) {
			t.Errorf("the server listens on %s, but the port is %d", listen, port.ContainerPort)
		}
	}
}

func TestWorkflow(t *testing.T) {
	linter := must(actionlint.NewLinter(io.Discard, &actionlint.LinterOptions{}))
	for _, problem := range must(linter.LintFile("../github-actions/dejabug.yml", nil)) {
		t.Error(problem)
	}
}
