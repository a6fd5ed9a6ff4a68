"""Words that Chinese doubles on purpose, as in 研究研究 ("look into it a little").

Each doubled form is too rare in a corpus for the language models to have learned it.
"""

import numpy as np
import regex

from jaxlang.chinese.edits import Edits, Kind
from jaxlang.chinese.parts import Parts

# Verbs of a brief, voluntary act; adjectives that are used as such verbs; and vivid adjectives.
_WORDS = frozenset(
    """
    研究 讨论 商量 商议 考虑 思考 琢磨 斟酌 推敲 分析 比较 对比 总结 反思 反省 检讨 回忆 回顾 回味
    合计 盘算 计划 规划 筹划 权衡 掂量 衡量 探讨 切磋 交流 沟通 联系 联络 协调 调查 考察 观察 检查
    核对 核实 打听 打探 询问 请教 咨询 了解 认识 熟悉 适应 习惯 见识 领教 体验 体会 感受 享受 欣赏
    品尝 品味 参观 参考 参谋 学习 复习 温习 预习 练习 锻炼 训练 磨炼 历练 活动 运动 走动 溜达 转悠
    休息 放松 调整 调剂 调理 保养 消遣 娱乐 庆祝 收拾 整理 打扫 清理 清洗 打扮 修理 修改 润色 布置
    安排 准备 张罗 料理 处理 解决 改善 改进 完善 提高 充实 补充 梳理 介绍 解释 说明 讲解 宣传 展示
    表现 表示 表演 显摆 炫耀 示范 演示 指点 指导 指教 辅导 开导 启发 提醒 教育 教训 批评 表扬 鼓励
    安慰 劝说 关心 关照 照顾 照看 帮助 支持 配合 招待 招呼 款待 慰问 问候 看望 拜访 感谢 犒劳 孝敬
    尝试 试验 试探 测试 考验 检验 验证 摸索 折腾 摆弄 捣鼓 比划 比试 较量 议论 念叨 唠叨 吓唬 刺激
    发泄 通融 将就 凑合 对付 应付 打点 打量 端详 意思 努力 坚持 争取 恢复 呼吸 按摩 享用 理论 说道
    热闹 高兴 快活 痛快 舒服 凉快 暖和 轻松 清醒 冷静 清静 安静 亲热 亲近 辛苦 风光 开心 精神
    雪白 漆黑 乌黑 通红 火红 血红 鲜红 金黄 碧绿 翠绿 嫩绿 碧蓝 湛蓝 瓦蓝 冰凉 冰冷 滚烫 笔直 细长
    许多 非常 永远 哗啦 扑通 咕噜 咕咚 轰隆 滴答 嘀嗒 叮咚 咔嚓 哎呀 恭喜 欢迎 失敬 久仰 哪里 彼此
    """.split()
)
_PHRASE = regex.compile("一[^些样定般直切起旦致共]|[很好].")  # 一个一个, 很久很久.


def without_reduplications(parts: Parts, tokens: np.ndarray, edits: Edits) -> Edits:
    """The edits, less those that would undo such a doubling."""
    kept = np.ones(len(edits.starts), bool)
    for i in np.flatnonzero(edits.kinds == Kind.DOUBLED):
        word = parts.spell(tokens[edits.starts[i] : edits.ends[i]])
        kept[i] = not (word in _WORDS or _PHRASE.fullmatch(word))
    return edits.take(kept)
