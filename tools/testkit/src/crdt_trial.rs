//! Arbitrary bytes into the CRDT reader. A batch changes nothing, or merges as the reference says.

use metes::{ComponentId, Message, Messages};

use crate::Stage;
use crate::batch::{Batch, at};
use crate::reference_crdt::ReferenceCrdt;

pub fn run(bytes: &[u8]) {
    let mut stage = Stage::new("0,0 0,1 1,1");
    let mut accepted = Batch::default().cube(512, at(8.0, 1.0, 8.0)).cube(513, at(9.0, 0.0, 0.0).under(512)).take();
    stage.play(&accepted);
    if stage.edit().apply(bytes).is_ok() {
        accepted.extend(bytes);
    }
    // A step lets tweens write Transforms, so the state is taken before it. The engine writes TweenStates too.
    let state = stage.state();
    let [found, expected] = [&state, &accepted].map(|messages| {
        let mut merged = ReferenceCrdt::new(messages);
        merged.components.retain(|&(_, component), _| component != ComponentId::TWEEN_STATE);
        merged
    });
    assert_eq!(found, expected);

    stage.play(&[]);
    // A TweenState that follows its Tween in the batch is saved state, which moves the tween on.
    if !Messages::new(&accepted).flatten().any(|message| is_tween_state(&message)) {
        let (mut afresh, mut batch) = (Stage::new("0,0 0,1 1,1"), Vec::new());
        Messages::new(&state).flatten().filter(|it| !is_tween_state(it)).for_each(|message| message.write(&mut batch));
        afresh.play(&batch);
        assert_eq!(afresh.world.state_hash(), stage.world.state_hash());
    }
}

fn is_tween_state(message: &Message) -> bool {
    matches!(message, Message::Put { component: ComponentId::TWEEN_STATE, .. })
}
