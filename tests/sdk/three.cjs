// Poses a model with three.js. It reads a file's path and some lists of layers, and prints one pose for each list.
// @ts-nocheck: three.js comes without types.
const { readFileSync } = require('node:fs')
const { dirname, join } = require('node:path')

async function load(file) {
  const { GLTFLoader } = await import('three/addons/loaders/GLTFLoader.js')
  // Node has no images, and cannot fetch a file.
  const loader = new GLTFLoader().register((parser) => ({
    name: 'files',
    // three.js drops the morph channels of a mesh whose node it has made a bone.
    beforeRoot: () => parser.json.nodes.forEach((node) => (node.isBone &&= node.mesh === undefined)),
    loadTexture: () => Promise.resolve(null),
    loadBufferView(index) {
      const { buffer, byteOffset = 0, byteLength } = parser.json.bufferViews[index]
      const uri = parser.json.buffers[buffer].uri
      if (uri === undefined) return null
      const bytes = uri.startsWith('data:') ? Buffer.from(uri.split(',')[1], 'base64') : readFileSync(join(dirname(file), decodeURI(uri)))
      return Promise.resolve(Uint8Array.from(bytes.subarray(byteOffset, byteOffset + byteLength)).buffer)
    }
  }))
  return loader.parseAsync(Uint8Array.from(readFileSync(file)).buffer, '')
}

async function main({ file, poses }) {
  const { AnimationMixer, Box3, LoopOnce, SkinnedMesh, Vector3 } = await import('three')
  // glTF forbids a vertex with no weight. three.js gives it to its first joint, and Metes leaves it with none.
  const { normalizeSkinWeights } = SkinnedMesh.prototype
  SkinnedMesh.prototype.normalizeSkinWeights = function () {
    const weights = this.geometry.attributes.skinWeight
    const hasNone = (vertex) => [0, 1, 2, 3].every((joint) => weights.getComponent(vertex, joint) === 0)
    const unweighted = [...Array(weights.count).keys()].filter(hasNone)
    normalizeSkinWeights.call(this)
    unweighted.forEach((vertex) => weights.setX(vertex, 0))
  }
  const { scene, animations, parser } = await load(file)
  const nodes = await parser.getDependencies('node')
  const isNode = new Set(nodes)

  // The box of the vertices of a node's own mesh, which may be a group of primitives.
  function boxOf(object, box = new Box3()) {
    const { index, attributes } = object.geometry ?? {}
    for (const vertex of new Set(index?.array ?? Array(attributes?.position.count ?? 0).keys())) {
      box.expandByPoint(object.getVertexPosition(vertex, new Vector3()).applyMatrix4(object.matrixWorld))
    }
    object.children.filter((child) => !isNode.has(child)).forEach((child) => boxOf(child, box))
    return box
  }

  return poses.map((layers) => {
    const mixer = new AnimationMixer(scene)
    for (const { clip, time, weight } of layers) {
      Object.assign(mixer.clipAction(animations[clip]).setLoop(LoopOnce, 1).play(), { time, weight, paused: true })
    }
    mixer.update(0)
    nodes.filter((node) => !node.parent).concat(scene).forEach((root) => root.updateMatrixWorld(true))
    const pose = nodes.map((node) => {
      const box = boxOf(node)
      return { matrix: [...node.matrixWorld.elements], box: box.isEmpty() ? null : [box.min.toArray(), box.max.toArray()] }
    })
    mixer.stopAllAction()
    return pose
  })
}

main(JSON.parse(process.argv[2])).then((poses) => console.log(JSON.stringify(poses)))
