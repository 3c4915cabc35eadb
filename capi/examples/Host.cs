// Runs a scene's saved state for a second, with a player, and lists what is outside its land.
// Its files arrive by callback, from other threads, as downloads would.
//
//   cargo build --release --package metes-capi
//   mcs -unsafe -out:host.exe capi/csharp/Metes.cs capi/examples/Host.cs
//   LD_LIBRARY_PATH=target/release mono host.exe SCENE_FOLDER

using System;
using System.Collections.Generic;
using System.IO;
using System.Runtime.InteropServices;
using System.Text;
using System.Threading;
using Metes;
using static Metes.Native;

sealed class MetesException : Exception
{
    public MetesException(uint status, string message) : base($"error {status}: {message}") { }
}

static unsafe class Interop
{
    public static string Decode(byte* text)
    {
        int length = 0;
        while (text[length] != 0) length++;
        return Encoding.UTF8.GetString(text, length);
    }

    public static byte[] Encode(string text) => Encoding.UTF8.GetBytes(text + "\0");

    public static void Check(uint status)
    {
        if (status != METES_OK) throw new MetesException(status, Decode(metes_last_error()));
    }
}

/// <summary>Stands in for a content server.</summary>
sealed unsafe class Downloads
{
    // The field keeps the delegate from being collected while Metes has its address.
    public static readonly metes_scene_load_read_file_delegate Callback = OnRequest;

    readonly Dictionary<string, string> files = new Dictionary<string, string>(StringComparer.OrdinalIgnoreCase);

    public Downloads(string folder)
    {
        folder = Path.GetFullPath(folder).TrimEnd(Path.DirectorySeparatorChar);
        foreach (string file in Directory.EnumerateFiles(folder, "*", SearchOption.AllDirectories))
            files[file.Substring(folder.Length + 1).Replace('\\', '/')] = file;
    }

    // Under IL2CPP this must be static, and have the attribute [AOT.MonoPInvokeCallback].
    static void OnRequest(void* userData, byte* path, ulong request)
    {
        var downloads = (Downloads)GCHandle.FromIntPtr((IntPtr)userData).Target;
        string name = Interop.Decode(path);
        ThreadPool.QueueUserWorkItem(_ => downloads.Answer(name, request));
    }

    // The statuses are ignored: a request is stale if its scene was removed in the meantime.
    void Answer(string name, ulong request)
    {
        if (!files.TryGetValue(name, out string file))
        {
            metes_request_fail(request, null);
            return;
        }
        try
        {
            byte[] contents = File.ReadAllBytes(file);
            fixed (byte* bytes = contents) metes_request_send(request, bytes, (uint)contents.Length);
        }
        catch (Exception error) when (error is IOException || error is UnauthorizedAccessException)
        {
            fixed (byte* cause = Interop.Encode(error.Message)) metes_request_fail(request, cause);
        }
    }
}

sealed unsafe class Host : IDisposable
{
    const int Frames = 32;

    readonly ulong world;
    GCHandle downloads;
    // In Unity, its buffers would be persistent NativeArrays.
    MetesSceneFrame frame;

    Host()
    {
        if (metes_abi_version() != METES_ABI_VERSION)
            throw new NotSupportedException("Metes.cs is from another version of the library.");
        Interop.Check(metes_start_threads(0));
        fixed (ulong* created = &world) Interop.Check(metes_world_create(null, created));
        // A null buffer would tell the step to skip that output.
        frame.replies = (byte*)Marshal.AllocHGlobal(1);
        frame.matrices = (MetesMatrix*)Marshal.AllocHGlobal(1);
        frame.keeps_matrices = 1;
    }

    public void Dispose()
    {
        // After this, the callback is never called.
        metes_world_destroy(world);
        if (downloads.IsAllocated) downloads.Free();
        Marshal.FreeHGlobal((IntPtr)frame.replies);
        Marshal.FreeHGlobal((IntPtr)frame.matrices);
    }

    /// <summary>Gives the middle of the scene's base parcel.</summary>
    MetesPoint Load(string folder)
    {
        downloads = GCHandle.Alloc(new Downloads(folder));
        ulong scene;
        MetesSceneInfo info;
        Interop.Check(metes_scene_load(world, Downloads.Callback, (void*)GCHandle.ToIntPtr(downloads), &scene));
        Interop.Check(metes_scene_info(world, scene, &info));
        Interop.Check(metes_world_finish_loading(world));
        frame.scene = scene;
        return new MetesPoint { x = info.origin.x + 8, z = info.origin.z + 8 };
    }

    void Enter(MetesPoint feet)
    {
        var pose = new MetesPose { position = feet, rotation = new MetesQuat { w = 1 } };
        fixed (byte* address = Interop.Encode("0x01"), name = Interop.Encode("Me"))
        {
            var profile = new MetesProfile { address = address, avatar = { name = name }, is_primary = 1 };
            ulong player;
            Interop.Check(metes_player_join(world, &profile, &pose, &player));
        }
        var camera = new MetesCamera { pose = pose, vertical_fov = 1, aspect = 1.5f, screen_height = 1080, layers = 1 };
        camera.pose.position.y += 1.7;
        Interop.Check(metes_world_set_camera(world, &camera));
    }

    static void* Resize(void* items, long bytes) => (void*)Marshal.ReAllocHGlobal((IntPtr)items, (IntPtr)bytes);

    // A client would also put the bytes from the scene's code in `crdt`, and hand that code the replies.
    void RunFrame(MetesSceneFrame* it)
    {
        uint status = metes_world_step_scenes(world, 1.0 / Frames, it, 1);
        if (status != METES_ERROR_IN_SCENE || it->status != METES_ERROR_SHORT_BUFFER) Interop.Check(status);

        // A short buffer has lost nothing, so grow it and ask again.
        if (it->reply_count > it->reply_capacity)
        {
            it->reply_capacity = 2 * it->reply_count;
            it->replies = (byte*)Resize(it->replies, it->reply_capacity);
            Interop.Check(metes_scene_collect(world, it->scene, it->replies, it->reply_capacity, &it->reply_count));
        }
        if (it->matrix_count > it->matrix_capacity)
        {
            it->matrix_capacity = 2 * it->matrix_count;
            it->matrices = (MetesMatrix*)Resize(it->matrices, it->matrix_capacity * sizeof(MetesMatrix));
            Interop.Check(metes_scene_matrices(world, it->scene, it->matrices, it->matrix_capacity, &it->matrix_count));
        }
    }

    void ListOutside()
    {
        uint count = frame.matrix_count;
        var verdicts = new byte[count];
        var entities = new uint[count];
        fixed (byte* first = verdicts) Interop.Check(metes_scene_verdicts(world, frame.scene, first, count, &count));
        fixed (uint* first = entities) Interop.Check(metes_scene_entities(world, frame.scene, first, count, &count));
        for (int index = 0; index < count; index++)
        {
            if (verdicts[index] != METES_VERDICT_OUTSIDE) continue;
            MetesMatrix* matrix = frame.matrices + index;
            double x = matrix->rows[3], z = matrix->rows[11];
            string place = FormattableString.Invariant($"x {x:F2} and z {z:F2}");
            Console.WriteLine($"entity {entities[index]} is outside, at {place}");
        }
    }

    void LookDown(MetesPoint feet)
    {
        var ray = new MetesRay { origin = feet, direction = { y = -1 }, max_distance = 200 };
        ray.layers = METES_LAYER_PHYSICS;
        ray.origin.y = 100;
        MetesHit hit;
        Interop.Check(metes_world_raycast(world, &ray, 1, &hit));
        if (hit.target.kind == METES_TARGET_COLLIDER)
            Console.WriteLine($"a ray from above hits entity {hit.target.entity}");
    }

    void Run(string folder)
    {
        MetesPoint feet = Load(folder);
        Enter(feet);
        uint replied = 0;
        for (int number = 0; number < Frames; number++)
        {
            fixed (MetesSceneFrame* it = &frame) RunFrame(it);
            replied += frame.reply_count;
        }
        Console.WriteLine($"the scene's code was sent {replied} bytes");
        ListOutside();
        LookDown(feet);
        ulong hash;
        Interop.Check(metes_world_state_hash(world, &hash));
        Console.WriteLine($"the state's hash is {hash:x16}");
    }

    static int Main(string[] arguments)
    {
        if (arguments.Length != 1)
        {
            Console.Error.WriteLine("usage: host SCENE_FOLDER");
            return 1;
        }
        try
        {
            using (var host = new Host()) host.Run(arguments[0]);
            return 0;
        }
        catch (Exception error) when (error is MetesException || error is IOException)
        {
            Console.Error.WriteLine(error.Message);
            return 1;
        }
    }
}
