import itertools
import shutil
import threading
import time
from pathlib import Path

import cv2
import numpy as np
import pytest

from captioner.errors import PictureError, StoppedError
from device_app import phrases
from device_app.errors import CameraError, NoCameraError
from device_app.hardware.camera import LiveCamera
from device_app.hardware.camera_files import FolderCamera, VideoCamera
from device_app.hardware.camera_finder import CameraFinder
from device_app.hardware.frames import MOST_CANDIDATES, SETTLED_AFTER_S, Frame, choose
from device_app.shot import READING_SIDE, Shot

from .fakes import Webcam, scene, wait_until, write_tree


def stream(pictures, first_age_s=3600):
    return iter([Frame(Shot(one), n / 30, first_age_s + n / 30) for n, one in enumerate(pictures)])


def test_a_steady_wearer_gets_the_first_frame_that_began_after_the_press():
    pictures = [scene(0) for _ in range(9)]
    frames = stream(pictures)
    assert choose(frames, pressed_s=1.5 / 30).picture is pictures[3]
    assert len(list(frames)) == 5


def test_a_moving_wearer_gets_the_sharpest_of_a_few():
    pictures = [cv2.blur(scene(seed), (15, 1 if seed == 3 else 15)) for seed in range(20)]
    frames = stream(pictures)
    assert choose(frames, pressed_s=0).picture is pictures[3]
    assert len(list(frames)) == 19 - MOST_CANDIDATES


def test_a_waking_camera_is_given_time_to_settle():
    levels = [400] * 8 + list(range(250, 128, -10)) + [128] * 9
    chosen = choose(stream([scene(0, level) for level in levels], first_age_s=0), pressed_s=0)
    assert np.array_equal(chosen.picture, scene(0))


def test_a_dark_room_is_not_waited_on_for_ever():
    frames = stream([scene(0, -100)] * 100, first_age_s=0)
    assert not choose(frames, pressed_s=0).picture.any()
    assert next(frames).stream_age_s < SETTLED_AFTER_S + 0.2


@pytest.fixture
def webcam(monkeypatch):
    monkeypatch.setattr("device_app.hardware.camera.POLL_S", 0.01)
    monkeypatch.setattr(LiveCamera, "deadline_s", 60)
    return Webcam(Path("video0"))


def live(webcam, news, streams):
    def post(notice):
        news.append(notice.words)

    return LiveCamera(webcam.find, post, lambda: streams, open_video=webcam.open)


@pytest.mark.parametrize("streams", [True, False])
def test_the_frame_is_from_after_the_press_and_in_rgb(webcam, streams, monkeypatch):
    monkeypatch.setattr("device_app.hardware.frames.SETTLED_AFTER_S", 0)
    with live(webcam, [], streams) as camera:
        for seed in range(1, 6):
            webcam.view = scene(seed)
            assert np.array_equal(camera.capture(time.monotonic()).picture, scene(seed))
        wait_until(lambda: webcam.streaming == streams)


@pytest.mark.parametrize("streams", [True, False])
def test_an_unplugged_camera_is_announced_and_found_under_another_number(webcam, streams):
    news = []
    with live(webcam, news, streams) as camera:
        camera.capture(time.monotonic())
        webcam.plugged_in = False
        wait_until(lambda: news)
        with pytest.raises(NoCameraError):
            camera.capture(time.monotonic())
        webcam.node, webcam.plugged_in = Path("video2"), True
        assert np.array_equal(camera.capture(time.monotonic()).picture, webcam.view)
    assert news == [phrases.CAMERA_MISSING, phrases.CAMERA_FOUND]


def test_a_jpeg_camera_gives_few_pixels_to_describe_and_all_to_read(webcam, monkeypatch):
    monkeypatch.setattr("device_app.hardware.frames.SETTLED_AFTER_S", 0)
    view = cv2.resize(scene(0), (1920, 1080), interpolation=cv2.INTER_NEAREST)
    jpeg = cv2.imencode(".jpg", view[..., ::-1])[1].reshape(1, -1)
    frames = itertools.cycle([jpeg, jpeg[:, :900], jpeg[:, :0]])  # USB loses parts of some
    webcam.retrieve = lambda: (True, next(frames))
    with live(webcam, [], streams=True) as camera:
        shot = camera.capture(time.monotonic())
    assert shot.picture.shape == (270, 480, 3)
    assert np.abs(shot.at(READING_SIDE) - view.astype(int)).mean() < 2


def test_a_hung_read_meets_the_deadline(webcam):
    webcam.stall_s = 1
    with live(webcam, [], streams=False) as camera, pytest.raises(CameraError, match="in time"):
        camera.deadline_s = 0.01
        camera.capture(time.monotonic())


def test_a_later_press_does_not_wait_for_a_slow_camera(webcam):
    webcam.stall_s, cancelled = 0.5, threading.Event()
    cancelled.set()
    with live(webcam, [], streams=False) as camera, pytest.raises(StoppedError):
        camera.capture(time.monotonic(), cancelled)


def test_a_dead_stream_is_announced_when_the_button_depends_on_it(webcam):
    webcam.stall_s, news = 0.001, []
    with live(webcam, news, streams=True):
        wait_until(lambda: news)
    assert news == [phrases.CAMERA_SILENT]


def test_a_node_that_is_no_camera_is_an_error_with_the_real_opencv():
    refused = pytest.raises(CameraError, match="gives no picture")  # and not a mere timeout
    with LiveCamera(lambda: Path("/dev/null")) as camera, refused:
        camera.capture(time.monotonic())


def test_the_glasses_are_preferred_and_a_built_in_camera_never_takes_their_place(sysfs):
    def plug(number, index, removable):
        node = write_tree(sysfs / f"class/video4linux/video{number}", index=index)
        port = write_tree(sysfs / f"port{number}", removable=removable)
        (node / "device").symlink_to(write_tree(port / "interface"))
        return node

    finder = CameraFinder("auto", sysfs)
    plug(0, 0, "fixed")
    assert finder.find() == Path("/dev/video0")
    plug(1, 1, "removable")  # metadata
    glasses = plug(2, 0, "removable")
    assert finder.find() == Path("/dev/video2")
    shutil.rmtree(glasses)
    assert finder.find() is None
    plug(4, 0, "removable")
    assert finder.find() == Path("/dev/video4")


def test_a_named_camera_is_followed_to_its_new_number(tmp_path):
    write_tree(tmp_path, video0="", video2="")
    link = write_tree(tmp_path / "v4l/by-id") / "usb-Glasses-video-index0"
    link.symlink_to(tmp_path / "video0")
    finder = CameraFinder(str(tmp_path / "video0"), dev=tmp_path)
    assert [finder.find(), finder.find()] == [tmp_path / "video0"] * 2
    link.unlink()
    assert finder.find() is None
    link.symlink_to(tmp_path / "video2")
    assert finder.find() == tmp_path / "video2"


def test_a_folder_shows_its_photos_in_turn_past_a_bad_one_and_round_again(album):
    (album / "1.png").write_bytes(b"")
    (album / "notes.txt").write_text("not a photo")
    camera = FolderCamera(album)
    assert np.array_equal(camera.capture(0).picture, scene(0))
    with pytest.raises(PictureError, match=r"1\.png: the file is empty"):
        camera.capture(0)
    assert np.array_equal(
        [camera.capture(0).picture, camera.capture(0).picture], [scene(2), scene(0)]
    )


def test_a_video_moves_on_a_second_at_each_capture(tmp_path):
    file = tmp_path / "walk.avi"
    writer = cv2.VideoWriter(str(file), cv2.VideoWriter.fourcc(*"MJPG"), 5, (64, 48))
    for bgr in [(0, 0, 255)] * 5 + [(255, 0, 0)] * 5:
        writer.write(np.full((48, 64, 3), bgr, np.uint8))
    writer.release()
    camera = VideoCamera(file)
    assert [camera.capture(0).picture[0, 0].argmax() for _ in range(3)] == [0, 2, 0]
